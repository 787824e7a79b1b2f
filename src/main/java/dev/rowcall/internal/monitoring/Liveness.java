package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.runtime.BackgroundThreads;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Fails when a background thread is stuck or dead. The database is not checked, since a restart cannot fix it. */
public final class Liveness implements HealthIndicator {

    private final BackgroundThreads threads;
    private final Duration timeout;

    /** The timeout must be well above the timeouts that end a wait for the database. */
    public Liveness(BackgroundThreads threads, Duration timeout) {
        this.threads = threads;
        this.timeout = timeout;
    }

    @Override
    public Health health() {
        List<String> stuck = threads.stuck(timeout);
        return stuck.isEmpty()
                ? Health.up().build()
                : Health.down().withDetail("stuck", stuck).build();
    }
}
