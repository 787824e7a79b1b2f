package dev.rowcall.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.rowcall.Job;
import dev.rowcall.JobError;
import dev.rowcall.JobHandler;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.resilience.annotation.ConcurrencyLimit;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.function.ThrowingConsumer;

/** A handler is a bean like any other: its advice keeps the promises, or is named. */
class HandlerAdviceTest extends DatabaseTest {

    abstract static class Named implements JobHandler<Integer> {
        @Override
        public String queue() {
            return "q";
        }

        @Override
        public void handle(Job<Integer> job) throws Exception {}
    }

    @EnableAsync
    @EnableResilientMethods
    static class Advice {}

    static class AsyncMethod extends Named {
        @Override
        @Async
        public void handle(Job<Integer> job) {}
    }

    @Async
    static class AsyncClass extends Named {}

    static class RetriedInTransaction extends Named {
        @Override
        @Retryable
        @Transactional
        public void handle(Job<Integer> job) {}
    }

    @Scope(value = "request", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class ForARequest extends Named {}

    @Test
    void adviceThatCannotKeepThePromisesStopsTheStartByItsName() {
        assertThat(app().web()
                        .beans(
                                Advice.class,
                                AsyncMethod.class,
                                AsyncClass.class,
                                RetriedInTransaction.class,
                                ForARequest.class)
                        .refusal())
                .containsPattern("AsyncMethod is @Async.*Remove @Async")
                .containsPattern("AsyncClass is @Async")
                .containsPattern("RetriedInTransaction is @Retryable and @Transactional.*max-attempts")
                .containsPattern("ForARequest has a scope.*singleton");
    }

    static class RetriedInMemory extends Named {
        private final AtomicInteger calls = new AtomicInteger();

        @Override
        @Retryable(delay = 1)
        public void handle(Job<Integer> job) {
            job.result(calls.incrementAndGet());
            if (calls.get() < 3) {
                throw new IllegalStateException();
            }
        }

        @Async
        public void somethingElse() {}
    }

    @Test
    void aPlainHandlerMayBeRetriedWithinItsAttempt() {
        app().beans(Advice.class, RetriedInMemory.class).start();

        JobInfo job = app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);

        assertThat(List.of(job.attempts(), job.result(Integer.class))).containsExactly(1, 3);
    }

    /** Puts advice of the application's own around the handler, which writes a row and fails its first call. */
    private AppBuilder advised(boolean transactional, MethodInterceptor advice) {
        AtomicInteger calls = new AtomicInteger();
        ThrowingConsumer<Job<Integer>> body = job -> {
            record(calls.incrementAndGet());
            if (calls.get() == 1) {
                throw new IOException("first call");
            }
        };
        return transactional
                ? advising(advice).transactional("q", Integer.class, body)
                : advising(advice).handler("q", Integer.class, body);
    }

    private AppBuilder advising(MethodInterceptor advice) {
        createLedger();
        NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(advice);
        advisor.setMappedName("handle");
        return app(NO_BACKOFF, "rowcall.defaults.max-attempts=2")
                .bean(BeanPostProcessor.class, new BeanPostProcessor() {
                    @Override
                    public Object postProcessAfterInitialization(Object bean, String name) {
                        if (!name.equals("qHandler")) {
                            return bean;
                        }
                        ProxyFactory proxy = new ProxyFactory(bean);
                        proxy.addAdvisor(advisor);
                        return proxy.getProxy();
                    }
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFailedCallsWritesDoNotCommitThoughAdviceRetriesItOrSwallowsItsFailure(boolean retries) {
        advised(true, call -> {
                    try {
                        return ((ProxyMethodInvocation) call).invocableClone().proceed();
                    } catch (IOException e) {
                        return retries ? call.proceed() : null;
                    }
                })
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED).errors())
                .extracting(JobError::message)
                .containsExactly("first call");
        assertThat(ledger()).containsExactly(2L);
    }

    @Test
    void aPlainHandlersFailureIsNotLostWhenAdviceSwallowsIt() {
        advised(false, call -> {
                    catchThrowable(call::proceed);
                    return null;
                })
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED).errors())
                .extracting(JobError::message)
                .containsExactly("first call");
    }

    @Test
    void aJobThatAdviceTakesOutOfItsBatchDoesNotSucceed() {
        advising(call -> {
                    call.getArguments()[0] = ((List<?>) call.getArguments()[0])
                            .stream()
                                    .filter(job -> !((Job<?>) job).payload().equals(1))
                                    .toList();
                    return call.proceed();
                })
                .transactionalBatch("q", Integer.class, jobs -> jobs.forEach(job -> record(job.payload())))
                .start();

        app.enqueueNumbers("q", 3);

        awaitJobs("state = 'failed' AND payload::text = '1'", 1);
        awaitJobs("state = 'succeeded'", 2);
        assertThat(ledger()).containsExactly(0L, 2L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aJobDoesNotSucceedWhenAdviceLeavesItsWorkForLater(boolean transactional) {
        List<MethodInvocation> later = new CopyOnWriteArrayList<>();
        advised(transactional, call -> {
                    later.add(call);
                    return null;
                })
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.FAILED).errors())
                .allSatisfy(error -> assertThat(error.message())
                        .contains("HandlerAdviceTest$$Lambda", "qHandler", "returned before the handler had run"));
        assertThatThrownBy(later.get(0)::proceed).hasMessageContaining("after its job's attempt had ended");
        assertThat(ledger()).isEmpty();
    }

    @Test
    void aTransactionalHandlerIsNotMovedToAnotherThread() {
        advised(
                        true,
                        call -> CompletableFuture.runAsync(() -> catchThrowable(call::proceed))
                                .join())
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.FAILED).errors())
                .allSatisfy(error -> assertThat(error.message()).contains("on another thread"));
        assertThat(ledger()).isEmpty();
    }

    static class Scoped {
        /** It declares only the interface, so the instance alone shows the annotation. */
        @Bean
        @Scope(value = "prototype", proxyMode = ScopedProxyMode.INTERFACES)
        JobHandler<Long> scoped(JdbcTemplate jdbc) {
            return new Recording(jdbc);
        }
    }

    static class Recording implements JobHandler<Long> {
        private final JdbcTemplate jdbc;

        Recording(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Override
        public String queue() {
            return "q";
        }

        @Override
        @Transactional
        @ConcurrencyLimit(5)
        public void handle(Job<Long> job) throws IOException {
            jdbc.update("INSERT INTO ledger VALUES (?)", job.payload());
            if (job.attempt() == 1) {
                throw new IOException();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHandlerBehindAScopedProxyTakesEffectOnce(boolean withMoreAdvice) {
        createLedger();
        (withMoreAdvice ? app(NO_BACKOFF).beans(Advice.class) : app(NO_BACKOFF))
                .beans(Scoped.class)
                .start();

        app.enqueueNumbers("q", 3);

        awaitJobs("state = 'succeeded' AND attempts = 2", 3);
        assertThat(ledger()).containsExactly(0L, 1L, 2L);
    }

    @Test
    void aMockedHandlerIsLeftAloneAndAStubbedOneRuns() throws Exception {
        Recording blank = Mockito.mock();
        AsyncClass blankWithAdvice = Mockito.mock();
        Named stubbed = Mockito.mock();
        Mockito.when(stubbed.queue()).thenReturn("stubbed");
        app().bean(Recording.class, blank)
                .bean(AsyncClass.class, blankWithAdvice)
                .bean(Named.class, stubbed)
                .start();
        long waits = app.enqueue("q", 1);

        app.awaitState(app.enqueue("stubbed", 1), JobState.SUCCEEDED);

        assertThat(app.job(waits).state()).isEqualTo(JobState.READY);
        Mockito.verifyNoInteractions(blank);
        Mockito.verify(stubbed).handle(Mockito.any());
    }
}
