package dev.rowcall.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.rowcall.JobInterceptor;
import dev.rowcall.NewJob;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Looks up the application's beans at their first use, because they may themselves depend on Rowcall's beans. */
public final class ApplicationBeans {

    private final ConfigurableListableBeanFactory factory;
    private final Supplier<List<JobInterceptor>> interceptors;
    private final Supplier<ObservationRegistry> observations = SingletonSupplier.of(this::findObservations);

    public ApplicationBeans(ConfigurableListableBeanFactory factory) {
        this.factory = factory;
        this.interceptors = SingletonSupplier.of(() ->
                factory.getBeanProvider(JobInterceptor.class).orderedStream().toList());
    }

    public ConfigurableListableBeanFactory factory() {
        return factory;
    }

    public List<JobInterceptor> interceptors() {
        return interceptors.get();
    }

    /** Passes a new job through every interceptor's {@code onEnqueue}. */
    public NewJob intercept(NewJob given) {
        NewJob job = given;
        for (JobInterceptor interceptor : interceptors()) {
            job = requireNonNull(
                    interceptor.onEnqueue(job),
                    () -> interceptor.getClass().getName() + ".onEnqueue returned null. Return a job, or throw.");
        }
        return job;
    }

    /** With metrics switched off, this is a registry that records nothing. */
    public MeterRegistry meters() {
        return factory.getBeanProvider(MeterRegistry.class).getIfUnique(CompositeMeterRegistry::new);
    }

    /** Returns the no-op registry unless there is a tracer, because observations cost time even without spans. */
    public ObservationRegistry observations() {
        return observations.get();
    }

    private ObservationRegistry findObservations() {
        return ClassUtils.isPresent("io.micrometer.tracing.Tracer", getClass().getClassLoader())
                        && Tracers.existIn(factory)
                ? factory.getBeanProvider(ObservationRegistry.class).getIfUnique(() -> ObservationRegistry.NOOP)
                : ObservationRegistry.NOOP;
    }

    /** A separate class, because the application may not have Micrometer Tracing. */
    private static final class Tracers {

        static boolean existIn(BeanFactory beans) {
            return beans.getBeanProvider(Tracer.class).stream().anyMatch(tracer -> !tracer.equals(Tracer.NOOP));
        }
    }
}
