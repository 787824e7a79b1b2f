package dev.rowcall.internal.runtime;

import java.time.Duration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.scheduling.annotation.EnableScheduling;

/**
 * The threads that {@code @Scheduled} methods name, or that several beans share. They are separate so that bulk work
 * cannot delay a claim, a timeout or a rescue. Each starts only if a bean needs it.
 */
@Lazy
@EnableScheduling
public final class SchedulingBeans {

    /** Not a daemon, so that an application with nothing but handlers stays alive. */
    @Bean
    BackgroundThread poller(BackgroundThreads threads) {
        return threads.start("poller", false, Duration.ofSeconds(2));
    }

    @Bean
    BackgroundThread completer(BackgroundThreads threads) {
        return threads.start("completer", Duration.ofMillis(500));
    }

    @Bean
    BackgroundThread watchdog(BackgroundThreads threads) {
        return threads.start("watchdog", Duration.ZERO);
    }

    @Bean
    BackgroundThread consumers(BackgroundThreads threads) {
        return threads.start("consumers", Duration.ZERO);
    }

    @Bean
    BackgroundThread recovery(BackgroundThreads threads) {
        return threads.start("recovery", Duration.ofMillis(150));
    }

    @Bean
    BackgroundThread maintenance(BackgroundThreads threads) {
        return threads.start("maintenance", Duration.ofMillis(250));
    }

    /** A separate thread, because its work may wait for a connection of the application's pool. */
    @Bean
    BackgroundThread failures(BackgroundThreads threads) {
        return threads.start("failures", Duration.ZERO);
    }
}
