package dev.rowcall.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.fixture.DatabaseTest;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class HandlerDiscoveryTest extends DatabaseTest {

    record Order(int id) {}

    abstract static class Base<P> implements JobHandler<List<P>> {

        @Override
        public String queue() {
            return "q";
        }

        @Override
        @Transactional(isolation = Isolation.SERIALIZABLE)
        public void handle(Job<List<P>> job) {
            job.result(job.payload().get(0).getClass().getSimpleName() + " "
                    + TransactionSynchronizationManager.getCurrentTransactionIsolationLevel());
            if (job.attempt() == 1) {
                // Without Rowcall's transaction around the proxy's, this would roll back quietly and the job would
                // succeed.
                TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
            }
        }
    }

    static class Inheriting extends Base<Order> {}

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void payloadTypeAndTransactionAreFoundThroughProxiesAndInheritance(boolean classProxy) {
        app(NO_BACKOFF, "spring.aop.proxy-target-class=" + classProxy)
                .beans(Inheriting.class)
                .start();
        assertThat(AopUtils.isCglibProxy(app.bean(JobHandler.class))).isEqualTo(classProxy);

        JobInfo job = app.awaitState(app.enqueue("q", List.of(new Order(1))), JobState.SUCCEEDED);

        assertThat(job.result(String.class)).isEqualTo("Order " + Connection.TRANSACTION_SERIALIZABLE);
        assertThat(job.attempts()).isEqualTo(2);
    }

    abstract static class Named implements JobHandler<Order> {

        @Override
        public String queue() {
            return getClass().getSimpleName();
        }

        @Override
        public void handle(Job<Order> job) {}
    }

    static class ReadOnly extends Named {
        @Override
        @Transactional(readOnly = true)
        public void handle(Job<Order> job) {}
    }

    static class RequiresNew extends Named {
        @Override
        @jakarta.transaction.Transactional(jakarta.transaction.Transactional.TxType.REQUIRES_NEW)
        public void handle(Job<Order> job) {}
    }

    static class OtherDatabase extends Named {
        @Override
        @Transactional("DataSourceTransactionManager")
        public void handle(Job<Order> job) {}
    }

    static class NoSuchBean extends Named {
        @Override
        @Transactional("missing")
        public void handle(Job<Order> job) {}
    }

    @SuppressWarnings("rawtypes")
    static class Untyped implements JobHandler {
        @Override
        public String queue() {
            return "no spaces";
        }

        @Override
        public void handle(Job job) {}
    }

    @Test
    void everyHandlerThatCannotKeepThePromisesIsNamedAtOnce() {
        String faults = app().beans(
                        ReadOnly.class,
                        RequiresNew.class,
                        OtherDatabase.class,
                        NoSuchBean.class,
                        Untyped.class,
                        Inheriting.class)
                .bean(
                        DataSourceTransactionManager.class,
                        new DataSourceTransactionManager(new DriverManagerDataSource(db.url())))
                .batch("q", Order.class, jobs -> {})
                .refusal();

        assertThat(faults)
                .containsPattern("ReadOnly has a read-only @Transactional")
                .containsPattern("RequiresNew has @Transactional with propagation REQUIRES_NEW")
                .containsPattern(
                        "OtherDatabase is @Transactional with a transaction manager that does not manage Rowcall's DataSource")
                .containsPattern("NoSuchBean is @Transactional, but its transaction manager cannot be found")
                .containsPattern("Untyped names the queue 'no spaces'")
                .containsPattern("Untyped does not say what its payload is")
                .containsPattern("Queue 'q' has two handlers: .*Inheriting and qHandler");
    }
}
