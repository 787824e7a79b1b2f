package dev.rowcall.autoconfigure;

import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.monitoring.Liveness;
import dev.rowcall.internal.monitoring.QueueDepths;
import dev.rowcall.internal.monitoring.Readiness;
import dev.rowcall.internal.monitoring.RowcallEndpoint;
import dev.rowcall.internal.monitoring.SnapshotAge;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.PrivateContext;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.worker.Worker;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The endpoint, the meters and the health indicators. None joins a probe group unless the application says so. */
@Configuration(proxyBeanMethods = false)
class ActuatorConfiguration {

    @Bean
    @ConditionalOnAvailableEndpoint
    RowcallEndpoint rowcallEndpoint(PrivateContext engine) {
        return new RowcallEndpoint(engine.get(QueueDepths.class));
    }

    @Bean
    MeterBinder rowcallWorkerMeters(ObjectProvider<RowcallLifecycle> lifecycle) {
        return registry -> Gauge.builder(
                        "rowcall.worker.abandoned",
                        () -> lifecycle
                                .getObject()
                                .worker()
                                .map(Worker::abandoned)
                                .orElse(0L))
                .description("Handlers that were interrupted and have not returned; each still takes up a slot")
                .register(registry);
    }

    @Bean
    MeterBinder rowcallConsumerMeters(ObjectProvider<PrivateContext> engine) {
        return registry -> Gauge.builder(
                        "rowcall.http.waiting",
                        () -> engine.getObject().get(LongPollService.class).waiting())
                .description("HTTP calls that are waiting for a job or for its end")
                .register(registry);
    }

    /** The engine closes this bean. */
    @Bean(destroyMethod = "")
    MeterBinder rowcallSnapshotAge(PrivateContext engine) {
        return engine.get(SnapshotAge.class);
    }

    @Bean
    Liveness rowcallLivenessHealthIndicator(PrivateContext engine) {
        return new Liveness(
                engine.get(BackgroundThreads.class),
                PrivatePool.timeout(engine.get(RowcallProperties.class)).multipliedBy(12));
    }

    @Bean
    Readiness rowcallReadinessHealthIndicator(PrivateContext engine) {
        return engine.get(Readiness.class);
    }
}
