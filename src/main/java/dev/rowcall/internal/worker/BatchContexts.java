package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import dev.rowcall.JobInterceptor;
import dev.rowcall.internal.job.CarriedContext;
import dev.rowcall.internal.payload.PayloadCodec;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.util.ClassUtils;

/**
 * Splits a batch by locale, and under an interceptor by tenant and headers. The interceptors of all its jobs are nested
 * around one handler call, so the context that they set for the last job would otherwise apply to every other
 * customer's jobs too.
 */
final class BatchContexts {

    /**
     * The trace headers of W3C, B3, Jaeger and X-Ray, and those that only Rowcall reads. Not {@code baggage}, which may
     * name the user.
     */
    private static final Pattern NO_CONTEXT = Pattern.compile(
            "traceparent|tracestate|b3|x-b3-.*|uber-trace-id|x-amzn-trace-id|rowcall-sqs-trace|%s.*|%s"
                    .formatted(CarriedContext.MDC_PREFIX, PayloadCodec.CLASS_HEADER),
            Pattern.CASE_INSENSITIVE);

    private final boolean hasAroundInterceptor;

    BatchContexts(List<JobInterceptor> interceptors) {
        hasAroundInterceptor = interceptors.stream().anyMatch(BatchContexts::overridesAround);
    }

    boolean hasAroundInterceptor() {
        return hasAroundInterceptor;
    }

    /** Each part keeps its jobs' order, and the parts come in the order of their first jobs. */
    Collection<List<Attempt>> split(List<Attempt> batch, Handler handler) {
        Function<Attempt, Object> context = attempt -> List.of(
                hasAroundInterceptor ? Context.of(attempt) : localeOf(attempt),
                handler.batched() ? Map.of() : mdcOf(attempt));
        return batch.size() > 1
                ? batch.stream()
                        .collect(Collectors.groupingBy(context, LinkedHashMap::new, Collectors.toList()))
                        .values()
                : List.of(batch);
    }

    private static String localeOf(Attempt attempt) {
        String headers = attempt.job().headers();
        return CarriedContext.mayBeIn(headers)
                ? PayloadCodec.readHeaders(headers).getOrDefault(CarriedContext.LOCALE, "")
                : "";
    }

    /** A shared transaction begins in its first job's context, from which a tenant or a schema may be chosen for all of it. */
    private static Map<String, String> mdcOf(Attempt attempt) {
        String json = attempt.job().headers();
        Map<String, String> headers =
                new HashMap<>(CarriedContext.mayBeIn(json) ? PayloadCodec.readHeaders(json) : Map.of());
        headers.keySet().removeIf(name -> !name.startsWith(CarriedContext.MDC_PREFIX));
        return headers;
    }

    private static boolean overridesAround(JobInterceptor interceptor) {
        Class<?> type = AopProxyUtils.ultimateTargetClass(interceptor);
        // A scoped proxy may know only the interface.
        return type.isInterface()
                || ClassUtils.getMethod(type, "around", Job.class, JobInterceptor.Chain.class)
                                .getDeclaringClass()
                        != JobInterceptor.class;
    }

    private record Context(@Nullable String tenant, Map<String, String> headers) {

        static Context of(Attempt attempt) {
            Map<String, String> headers =
                    new HashMap<>(PayloadCodec.readHeaders(attempt.job().headers()));
            headers.keySet().removeIf(NO_CONTEXT.asMatchPredicate());
            return new Context(attempt.job().tenant(), headers);
        }
    }
}
