package dev.rowcall.autoconfigure;

import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.monitoring.Liveness;
import dev.rowcall.internal.monitoring.QueueDepths;
import dev.rowcall.internal.monitoring.Readiness;
import dev.rowcall.internal.monitoring.RowcallEndpoint;
import dev.rowcall.internal.monitoring.SnapshotAge;
import dev.rowcall.internal.queue.Core;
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
    QueueDepths rowcallQueueDepths(Operations operations, Core core) {
        return new QueueDepths(operations.queues(), core);
    }

    @Bean
    @ConditionalOnAvailableEndpoint
    RowcallEndpoint rowcallEndpoint(QueueDepths depths) {
        return new RowcallEndpoint(depths);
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
    MeterBinder rowcallConsumerMeters(ObjectProvider<LongPollService> consumers) {
        return registry -> Gauge.builder(
                        "rowcall.http.waiting", () -> consumers.getObject().waiting())
                .description("HTTP calls that are waiting for a job or for its end")
                .register(registry);
    }

    @Bean
    SnapshotAge rowcallSnapshotAge(Core core) {
        return new SnapshotAge(core);
    }

    @Bean
    Liveness rowcallLivenessHealthIndicator(Core core) {
        return new Liveness(core.loops(), PrivatePool.timeout(core.properties()).multipliedBy(12));
    }

    @Bean
    Readiness rowcallReadinessHealthIndicator(Core core, RowcallLifecycle lifecycle) {
        return new Readiness(core, lifecycle::listener);
    }
}
