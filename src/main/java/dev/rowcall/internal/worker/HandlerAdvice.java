package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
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
    static Handler.Body body(HandlerBean handler, ConfigurableBeanFactory beans, String queue, boolean transactional) {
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
        if (names.isEmpty() || proxies.get(proxies.size() - 1).isFrozen()) {
            return handler::handle;
        }
        HandlerAdvice advice = new HandlerAdvice(handler, queue, transactional, names);
        handler.forEachInstance(beans, instance -> {
            List<Advised> around = proxies(instance);
            around.get(around.size() - 1).addAdvice(advice);
        });
        return advice::callWatched;
    }

    /** The outermost first. */
    private static List<Advised> proxies(Object instance) {
        return Stream.iterate(instance, Advised.class::isInstance, AopProxyUtils::getSingletonTarget)
                .map(Advised.class::cast)
                .toList();
    }

    private void callWatched(List<Job<Object>> jobs) throws Exception {
        List<Job<Object>> all = List.copyOf(jobs);
        Invocation invocation = new Invocation();
        all.forEach(job -> running.put(job, invocation));
        try {
            handler.handle(jobs);
        } finally {
            all.forEach(running::remove);
        }
        invocation.requireDone(all);
    }

    /** Runs after all other advice, just before the handler's own code. */
    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Object given = call.getMethod().getName().equals("handle") && call.getArguments().length == 1
                ? call.getArguments()[0]
                : null;
        List<?> jobs = given instanceof List<?> batch ? new ArrayList<>(batch) : Collections.singletonList(given);
        if (jobs.isEmpty()
                || !(jobs.get(0) instanceof RunningJob job)
                || !job.queue().equals(queue)) {
            return call.proceed();
        }
        Invocation invocation = running.get(job);
        if (invocation == null) {
            throw broken("called it after its job's attempt had ended");
        }
        return invocation.proceed(call, jobs);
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
        private final Set<Object> handled = ConcurrentHashMap.newKeySet();
        private volatile @Nullable Throwable failure;

        @Nullable
        Object proceed(MethodInvocation call, List<?> jobs) throws Throwable {
            Throwable earlier = failure;
            if (transactional && earlier != null) {
                // The failed call's writes are still in the job's transaction, which must roll back.
                throw earlier;
            }
            try {
                if (transactional && !thread.equals(Thread.currentThread())) {
                    throw broken("called it on another thread, outside its job's transaction");
                }
                Object nothing = call.proceed();
                handled.addAll(jobs);
                return nothing;
            } catch (Throwable thrown) {
                failure = thrown;
                throw thrown;
            }
        }

        void requireDone(List<Job<Object>> jobs) throws Exception {
            boolean done = handled.containsAll(jobs);
            Throwable thrown = failure;
            if (thrown != null && (transactional || !done)) {
                ReflectionUtils.rethrowException(thrown);
            }
            if (!done) {
                throw broken("returned before the handler had run for every job");
            }
        }
    }
}
