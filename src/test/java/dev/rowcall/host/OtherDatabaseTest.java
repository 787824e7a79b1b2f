package dev.rowcall.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.Job;
import dev.rowcall.JobInterceptor;
import dev.rowcall.JobState;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.TestDatabase;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalApplicationListener;
import org.springframework.transaction.support.TransactionTemplate;

/** A job neither survives the rollback of another database's transaction, nor lands where no worker looks. */
class OtherDatabaseTest extends DatabaseTest {

    private final TestDatabase other = closing(new TestDatabase());
    private final ThreadLocal<String> tenant = new ThreadLocal<>();

    private static DataSource dataSource(TestDatabase database) {
        return new DriverManagerDataSource(database.url(), database.user(), database.password());
    }

    private final DataSourceTransactionManager otherManager = new DataSourceTransactionManager(dataSource(other));

    private void inOtherTransaction(Consumer<TransactionStatus> work) {
        new TransactionTemplate(otherManager).executeWithoutResult(work);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aChangeInAnotherDatabasesTransactionIsRefused(boolean managerIsBean) {
        AppBuilder builder = app("rowcall.queues.q.topics=orders");
        (managerIsBean ? builder.bean(DataSourceTransactionManager.class, otherManager) : builder).start();
        long id = app.enqueue("q", 1);

        inOtherTransaction(tx -> {
            app.jdbc().execute("SELECT 1");
            Stream.<Runnable>of(
                            () -> app.enqueue("q", 2),
                            () -> app.enqueueNumbers("q", 2),
                            () -> app.jobs().publish("orders", 2),
                            () -> app.jobs().cancel(id),
                            () -> app.jobs().retry(id),
                            () -> app.jobs().reschedule(id, Instant.EPOCH))
                    .forEach(change -> assertThatThrownBy(change::run)
                            .isInstanceOf(IllegalStateException.class)
                            .hasMessageContainingAll("not on its DataSource", "@RowcallDataSource"));
            assertThat(app.job(id).state()).isEqualTo(JobState.READY);
        });

        assertThat(db.jobs("true")).isOne();
    }

    @Test
    void theRemediesWork() {
        app().start();
        app.context()
                .addApplicationListener(TransactionalApplicationListener.forPayload(
                        TransactionPhase.AFTER_COMMIT, event -> app.enqueue("after-" + event, 1)));

        inOtherTransaction(tx -> {
            app.context().publishEvent("commit");
            app.inTransaction(inner -> app.enqueue("inner", 1));
        });
        // The other's end does not commit the transaction around it.
        app.inTransaction(outer -> {
            inOtherTransaction(tx -> app.context().publishEvent("rollback"));
            outer.setRollbackOnly();
        });

        assertThat(db.texts("SELECT queue FROM rowcall.jobs")).containsExactlyInAnyOrder("inner", "after-commit");
    }

    @Test
    void aQueueInADatabaseOfItsOwnCommitsAtOnce() {
        app().beans(HostTest.MarkedDataSource.class).start();

        inOtherTransaction(
                tx -> assertThat(db.jobs("id = " + app.enqueue("q", 1))).isOne());
    }

    @Test
    void aJobIsNotCompletedAheadOfAnotherDatabasesCommit() {
        app("rowcall.defaults.max-attempts=1")
                .handler("q", Integer.class, job -> inOtherTransaction(tx -> job.completeWith(() -> {})))
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.FAILED).errors())
                .singleElement()
                .satisfies(error -> assertThat(error.message()).contains("Call it after that transaction"));
    }

    private AbstractRoutingDataSource routingByTenant() {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return tenant.get();
            }
        };
        routing.setTargetDataSources(Map.of("acme", dataSource(other), "same", dataSource(db)));
        return routing;
    }

    private AppBuilder routed() {
        // The tenant's database has the schema too, so nothing else would fail there.
        app().with(other.properties()).start().close();
        AbstractRoutingDataSource routing = routingByTenant();
        routing.setDefaultTargetDataSource(dataSource(db));
        routing.afterPropertiesSet();
        return app("rowcall.defaults.max-attempts=1")
                .bean(DataSource.class, new LazyConnectionDataSourceProxy(routing));
    }

    @Test
    void aCallThatIsRoutedToAnotherDatabaseIsRefused() {
        routed().transactional("q", Integer.class, job -> {}).start();
        tenant.set("same");
        long id = app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED).id();

        tenant.set("acme");

        Stream.<Runnable>of(
                        () -> app.enqueue("q", 2),
                        () -> app.inTransaction(tx -> app.enqueue("q", 2)),
                        () -> app.jobs().find(id))
                .forEach(call -> assertThatThrownBy(call::run)
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContainingAll(other.name(), "@RowcallDataSource"));
        assertThat(other.jobs("true")).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void afterATenantsCommitTheDefaultRouteTakesAJobAndACheckpointIsStored(boolean jpa) {
        (jpa ? routed().jpa() : routed())
                .handler("q", Integer.class, job -> {
                    tenant.set("acme");
                    app.inTransaction(tx -> {
                        app.jdbc().execute("SELECT 1");
                        job.checkpoint("stored");
                        app.context().publishEvent("done");
                    });
                    job.result(job.lastCheckpoint(String.class).orElseThrow());
                })
                .start()
                .context()
                .addApplicationListener(
                        TransactionalApplicationListener.forPayload(TransactionPhase.AFTER_COMMIT, event -> {
                            tenant.remove();
                            app.enqueue("after", 1);
                        }));

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED).result(String.class))
                .isEqualTo("stored");
        assertThat(db.jobs("queue = 'after'")).isOne();
    }

    @Test
    void aCheckpointInAnotherDatabasesTransactionLeavesTheOneAroundItAsItWas() {
        List<String> timeouts = new CopyOnWriteArrayList<>();
        String show = "SHOW idle_in_transaction_session_timeout";
        app().transactional("q", Integer.class, job -> {
                    timeouts.add(app.jdbc().queryForObject(show, String.class));
                    inOtherTransaction(tx -> job.checkpoint(1));
                    timeouts.add(app.jdbc().queryForObject(show, String.class));
                })
                .start();

        app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);

        assertThat(timeouts).containsExactly(timeouts.get(0), timeouts.get(0));
    }

    @Test
    void aRoutingDataSourceWithNoDefaultStopsTheStartWithTheRemedy() {
        AbstractRoutingDataSource routing = routingByTenant();
        routing.afterPropertiesSet();

        assertThat(app().bean(DataSource.class, routing).refusal()).contains("default target", "@RowcallDataSource");
    }

    @Test
    void aHandlersTransactionThatIsRoutedAwayFailsWithTheCause() {
        routed().interceptors(new JobInterceptor() {
                    @Override
                    public void around(Job<?> job, Chain chain) throws Exception {
                        tenant.set("acme");
                        chain.proceed();
                    }
                })
                .transactional("q", Integer.class, job -> {})
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.FAILED).errors())
                .singleElement()
                .satisfies(error -> assertThat(error.message()).contains("has routed this call", other.name()));
    }
}
