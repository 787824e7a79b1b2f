package dev.rowcall.autoconfigure;

import dev.rowcall.JobInterceptor;
import dev.rowcall.internal.job.Tracing;
import dev.rowcall.internal.queue.Hooks;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Finds the application's meter registry, interceptors and tracer. */
final class ApplicationHooks {
    private ApplicationHooks() {}

    static Hooks in(BeanFactory beans) {
        return new Hooks(
                () -> meters(beans),
                SingletonSupplier.of(() -> beans.getBeanProvider(JobInterceptor.class)
                        .orderedStream()
                        .toList()),
                new Tracing(() -> observations(beans)));
    }

    /** With metrics switched off, a registry that records nothing. */
    private static MeterRegistry meters(BeanFactory beans) {
        return beans.getBeanProvider(MeterRegistry.class).getIfUnique(CompositeMeterRegistry::new);
    }

    private static ObservationRegistry observations(BeanFactory beans) {
        return ClassUtils.isPresent("io.micrometer.tracing.Tracer", ApplicationHooks.class.getClassLoader())
                        && Tracers.existIn(beans)
                ? beans.getBeanProvider(ObservationRegistry.class).getIfUnique(() -> ObservationRegistry.NOOP)
                : ObservationRegistry.NOOP;
    }

    /** A class of its own, because a host may have no Micrometer Tracing. */
    private static final class Tracers {
        static boolean existIn(BeanFactory beans) {
            return beans.getBeanProvider(Tracer.class).stream().anyMatch(tracer -> !tracer.equals(Tracer.NOOP));
        }
    }
}
