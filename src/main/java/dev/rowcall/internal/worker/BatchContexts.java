package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import dev.rowcall.JobInterceptor;
import dev.rowcall.internal.payload.PayloadCodec;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.util.ClassUtils;

/**
 * Splits a batch so that each call runs in its own jobs' context. Interceptors are nested around the handler's one call, so
 * what the last job's put on the thread would otherwise hold for the jobs of every customer.
 */
final class BatchContexts {

    /** Those of W3C, B3, Jaeger and X-Ray. Not {@code baggage}, which carries such things as the user. */
    private static final Pattern TRACING = Pattern.compile(
            "traceparent|tracestate|b3|x-b3-.*|uber-trace-id|x-amzn-trace-id|rowcall-sqs-trace",
            Pattern.CASE_INSENSITIVE);

    private final boolean wrapped;

    BatchContexts(List<JobInterceptor> interceptors) {
        wrapped = interceptors.stream().anyMatch(BatchContexts::wrapsHandling);
    }

    /** Each part keeps its jobs' order, and the parts come in the order of their first jobs. */
    Collection<List<Attempt>> split(List<Attempt> batch) {
        return wrapped && batch.size() > 1
                ? batch.stream()
                        .collect(Collectors.groupingBy(Context::of, LinkedHashMap::new, Collectors.toList()))
                        .values()
                : List.of(batch);
    }

    private static boolean wrapsHandling(JobInterceptor interceptor) {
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
            headers.keySet().removeIf(TRACING.asMatchPredicate());
            return new Context(attempt.job().tenant(), headers);
        }
    }
}
