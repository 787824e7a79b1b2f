package dev.rowcall.internal.queue;

import dev.rowcall.JobInterceptor;
import dev.rowcall.internal.job.Tracing;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.function.Supplier;

/** What the application has plugged in. Each is looked up late, because it may itself wait for Rowcall's beans. */
public record Hooks(Supplier<MeterRegistry> meters, Supplier<List<JobInterceptor>> interceptors, Tracing tracing) {}
