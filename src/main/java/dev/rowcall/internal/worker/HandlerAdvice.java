package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.AspectJPrecedenceInformation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.ReflectionUtils;

/**
 * Holds the advice around a handler to Rowcall's promises. Advice that is known to break them stops the start. Any other is
 * watched from the inside, so that a job cannot succeed without its work, nor commit the writes of a call that failed.
 */
final class HandlerAdvice implements MethodInterceptor {

    private final HandlerBean handler;
    private final String queue;
    private final boolean transactional;
    private final List<String> names;
    private final Map<Job<?>, Invocation> running = new ConcurrentHashMap<>();

    private HandlerAdvice(HandlerBean handler, String queue, boolean transactional, List<String> names) {
        this.handler = handler;
        this.queue = queue;
        this.transactional = transactional;
        this.names = names;
    }

    /** What is wrong with the handler's annotations, in words that go on from its name. */
    static Optional<String> refusal(HandlerBean handler, boolean transactional) {
        Class<?> target = handler.targetClass();
        // By simple name, which also finds those of Jakarta, Spring Retry and Resilience4j.
        return Stream.<AnnotatedElement>of(AopUtils.getMostSpecificMethod(handler.handleMethod(), target), target)
                .flatMap(element ->
                        MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream())
                .map(annotation -> annotation.getType().getSimpleName())
                .flatMap(name -> switch (name) {
                    case "Async", "Asynchronous" ->
                        Stream.of("is @" + name + ", so its job would succeed before its work has run. Remove @" + name
                                + ": handlers run in the background already, up to their queue's concurrency.");
                    case "Retryable", "Retry" ->
                        transactional
                                ? Stream.of("is @" + name
                                        + " and @Transactional, so a failed call's writes would commit with"
                                        + " the next call's. Remove @" + name
                                        + ", and set the queue's max-attempts and backoff.")
                                : Stream.<String>empty();
                    default -> Stream.<String>empty();
                })
                .findFirst();
    }

    /** What calls the handler. */
    static Handler.Body body(HandlerBean handler, String queue, boolean transactional) {
        List<Advised> proxies = proxies(handler.instance());
        Method handle = AopUtils.getMostSpecificMethod(handler.handleMethod(), handler.targetClass());
        List<String> names = proxies.stream()
                .flatMap(proxy -> Stream.of(proxy.getAdvisors()))
                .filter(advisor -> !(advisor instanceof PointcutAdvisor selective)
                        || selective.getPointcut().getMethodMatcher().matches(handle, handler.targetClass()))
                .filter(advisor -> !(advisor.getAdvice() instanceof TransactionInterceptor
                        || advisor.getAdvice() instanceof ExposeInvocationInterceptor
                        || advisor.getAdvice() instanceof HandlerAdvice))
                .map(advisor -> advisor instanceof AspectJPrecedenceInformation aspect
                        ? aspect.getAspectName()
                        : advisor.getAdvice().getClass().getName())
                .toList();
        return names.isEmpty() || proxies.get(proxies.size() - 1).isFrozen()
                ? jobs -> handler.handle(handler.bean(), jobs)
                : new HandlerAdvice(handler, queue, transactional, names)::callWatched;
    }

    /** The outermost first. */
    private static List<Advised> proxies(Object instance) {
        return Stream.iterate(instance, Advised.class::isInstance, AopProxyUtils::getSingletonTarget)
                .map(Advised.class::cast)
                .toList();
    }

    private void callWatched(List<Job<Object>> jobs) throws Exception {
        Object instance = watched(handler.instance());
        Invocation invocation = new Invocation();
        List<Job<Object>> all = List.copyOf(jobs);
        all.forEach(job -> running.put(job, invocation));
        try {
            handler.handle(instance, jobs);
        } finally {
            all.forEach(running::remove);
        }
        invocation.requireDone();
    }

    /** A scope may have made a new instance since the last call. */
    private synchronized Object watched(Object instance) {
        List<Advised> proxies = proxies(instance);
        Advised innermost = proxies.get(proxies.size() - 1);
        if (innermost.indexOf(this) < 0) {
            innermost.addAdvice(this);
        }
        return instance;
    }

    /** Runs after all other advice, just before the handler's own code. */
    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Object given = call.getMethod().getName().equals("handle") && call.getArguments().length == 1
                ? call.getArguments()[0]
                : null;
        Object first = given instanceof List<?> batch && !batch.isEmpty() ? batch.get(0) : given;
        if (!(first instanceof RunningJob job) || !job.queue().equals(queue)) {
            return call.proceed();
        }
        Invocation invocation = running.get(job);
        if (invocation == null) {
            throw broken("called it after its job's attempt had ended");
        }
        return invocation.proceed(call);
    }

    private IllegalStateException broken(String what) {
        return new IllegalStateException(
                ("The advice %s around the handler %s %s. Remove that advice from handle. To retry, use the"
                                + " queue's max-attempts; to skip a job, return from the handler or from a JobInterceptor.")
                        .formatted(names, handler.name(), what));
    }

    /** What became of one call through the advice. */
    private final class Invocation {

        private final Thread thread = Thread.currentThread();
        private final AtomicInteger begun = new AtomicInteger();
        private final AtomicInteger ended = new AtomicInteger();
        private volatile @Nullable Throwable failure;

        @Nullable
        Object proceed(MethodInvocation call) throws Throwable {
            begun.incrementAndGet();
            try {
                Throwable earlier = failure;
                if (earlier != null) {
                    throw earlier;
                }
                if (transactional && !thread.equals(Thread.currentThread())) {
                    throw broken("called it on another thread, outside its job's transaction");
                }
                return call.proceed();
            } catch (Throwable thrown) {
                // Its writes are still in the job's transaction, which must now roll back whatever the advice does
                // next.
                failure = transactional ? thrown : null;
                throw thrown;
            } finally {
                ended.incrementAndGet();
            }
        }

        void requireDone() throws Exception {
            int done = ended.get();
            Throwable thrown = failure;
            if (thrown != null) {
                ReflectionUtils.rethrowException(thrown);
            }
            if (done == 0 || done < begun.get()) {
                throw broken("returned before the handler had run");
            }
        }
    }
}
