package dev.rowcall.autoconfigure;

import dev.rowcall.Jobs;
import dev.rowcall.Queues;
import dev.rowcall.Schedules;
import java.lang.reflect.Proxy;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/** The beans under {@code rowcall.enabled=false}. They let the application start, and touch no database. */
@Configuration(proxyBeanMethods = false)
@Conditional(EnabledSwitch.Off.class)
class DisabledConfiguration {
    @Bean
    Jobs rowcallJobs() {
        return refusing(Jobs.class);
    }

    @Bean
    Queues rowcallQueues() {
        return refusing(Queues.class);
    }

    @Bean
    Schedules rowcallSchedules() {
        return refusing(Schedules.class);
    }

    /** Spring Boot refuses to start if a health group names an indicator that does not exist. */
    @Bean
    HealthIndicator rowcallLivenessHealthIndicator() {
        return () -> Health.up().withDetail("enabled", false).build();
    }

    @Bean
    HealthIndicator rowcallReadinessHealthIndicator() {
        return rowcallLivenessHealthIndicator();
    }

    private static <T> T refusing(Class<T> api) {
        return api.cast(Proxy.newProxyInstance(
                api.getClassLoader(), new Class<?>[] {api}, (proxy, method, arguments) -> switch (method.getName()) {
                    case "equals" -> proxy == arguments[0];
                    case "hashCode" -> System.identityHashCode(proxy);
                    case "toString" -> api.getSimpleName() + " of a disabled Rowcall";
                    default ->
                        throw new IllegalStateException(
                                "%s.%s was called, but rowcall.enabled is false. Remove that setting, or in a test replace %1$s with @MockitoBean."
                                        .formatted(api.getSimpleName(), method.getName()));
                }));
    }
}
