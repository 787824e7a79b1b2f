package dev.rowcall.host;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.RowcallDataSource;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.LockModeType;
import jakarta.persistence.Version;
import java.sql.DriverManager;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.persistence.autoconfigure.EntityScan;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcOperations;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.TransactionManager;
import tools.jackson.databind.json.JsonMapper;

class HostTest extends DatabaseTest {

    @Test
    void threeReplicasStartTogetherOnAnEmptyDatabaseAndBothSetsOfMigrationsApplyOnce() {
        db.dropSchema();
        List<CompletableFuture<App>> replicas = IntStream.range(0, 3)
                .mapToObj(n -> app("spring.flyway.enabled=true", "spring.flyway.locations=classpath:host-migrations")
                        .leavingLoggingAlone()
                        .handler("q", Integer.class, job -> {}))
                .map(builder -> CompletableFuture.supplyAsync(builder::start, work -> new Thread(work).start()))
                .toList();
        replicas.forEach(CompletableFuture::join);

        assertThat(db.texts("SELECT script FROM public.flyway_schema_history")).containsExactly("V1__purchase.sql");
        assertThat(db.stored().runsOfMigration("1")).isOne();
    }

    @Entity(name = "purchase")
    static class Purchase {
        @Id
        long id;

        static Purchase of(long id) {
            Purchase purchase = new Purchase();
            purchase.id = id;
            return purchase;
        }
    }

    @Entity(name = "basket")
    static class Basket {
        @Id
        long id;

        @Version
        long version;
    }

    @EntityScan(basePackageClasses = HostTest.class)
    static class Entities {}

    private AppBuilder jpaHost() {
        return app("spring.flyway.enabled=true", "spring.flyway.locations=classpath:host-migrations", NO_BACKOFF)
                .jpa()
                .beans(Entities.class);
    }

    private void save(long id) {
        SharedEntityManagerCreator.createSharedEntityManager(app.bean(EntityManagerFactory.class))
                .persist(Purchase.of(id));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onJpaRowsAndJobShareOneFate(boolean commits) {
        jpaHost().start().inTransaction(tx -> {
            save(1);
            app.enqueue("q", 1);
            save(2);
            if (!commits) {
                tx.setRollbackOnly();
            }
        });
        assertThat(List.of(db.number("SELECT count(*) FROM purchase"), db.jobs("true")))
                .isEqualTo(commits ? List.of(2L, 1L) : List.of(0L, 0L));
    }

    @Test
    void onJpaJobsThatShareATransactionShareNoCachedEntity() {
        jpaHost()
                .with("rowcall.queues.q.jobs-per-transaction=5", "rowcall.queues.q.concurrency=1")
                .transactional("q", Integer.class, job -> {
                    EntityManager entities =
                            SharedEntityManagerCreator.createSharedEntityManager(app.bean(EntityManagerFactory.class));
                    job.result(entities.find(Purchase.class, 1L) != null);
                    switch (job.payload()) {
                        case 0 -> save(1);
                        case 1 -> entities.createQuery("DELETE FROM purchase").executeUpdate();
                        default -> save(2);
                    }
                })
                .start();

        app.enqueueNumbers("q", 3);

        awaitJobs("state = 'succeeded'", 3);
        assertThat(db.texts("SELECT result::text FROM rowcall.jobs ORDER BY id"))
                .containsExactly("false", "true", "false");
        assertThat(db.stored().transactionsOfHistory())
                .containsOnly(db.texts("SELECT xmin::text FROM purchase").get(0));
    }

    @Test
    void onJpaAnOptimisticLockInASharedTransactionIsNotDropped() {
        db.execute("CREATE TABLE basket (id bigint PRIMARY KEY, version bigint); INSERT INTO basket VALUES (1, 0)");
        jpaHost()
                .with(
                        "rowcall.queues.q.jobs-per-transaction=5",
                        "rowcall.queues.q.concurrency=1",
                        "spring.flyway.baseline-on-migrate=true",
                        "spring.flyway.baseline-version=0")
                .transactional(
                        "q",
                        Integer.class,
                        job -> SharedEntityManagerCreator.createSharedEntityManager(
                                        app.bean(EntityManagerFactory.class))
                                .find(Basket.class, 1L, LockModeType.OPTIMISTIC_FORCE_INCREMENT))
                .start();

        app.enqueueNumbers("q", 3);

        awaitJobs("state = 'succeeded'", 3);
        assertThat(db.number("SELECT version FROM basket")).isEqualTo(3);
    }

    @Test
    void onJpaADuplicateLeavesTheTransactionToCommit() {
        NewJob job = NewJob.of("q", 1).unique("k");
        jpaHost().start().jobs().enqueue(job);

        app.inTransaction(tx -> {
            save(1);
            assertThat(app.jobs().enqueue(job).created()).isFalse();
            save(2);
        });

        assertThat(db.number("SELECT count(*) FROM purchase")).isEqualTo(2);
    }

    @Test
    void onJpaAHandlersEntitiesCommitWithItsJob() {
        // The first attempts fail only when JPA flushes, on the key that is taken.
        jpaHost()
                .transactional("a", Integer.class, job -> save(job.attempt() == 1 ? 0 : 1))
                .handler("b", Integer.class, job -> job.completeWith(() -> save(job.attempt() == 1 ? 0 : 2)))
                .start();
        db.execute("INSERT INTO purchase VALUES (0)");
        app.enqueue("a", 1);
        app.enqueue("b", 1);
        awaitJobs("state = 'succeeded' AND attempts = 2", 2);
        assertThat(db.texts("SELECT id::text FROM purchase ORDER BY 1")).containsExactly("0", "1", "2");
    }

    static class TwoDataSources {
        @Bean
        DataSource reports() {
            return new DriverManagerDataSource("jdbc:none");
        }

        @Bean
        DataSource archive() {
            return new DriverManagerDataSource("jdbc:none");
        }
    }

    static class MarkedDataSource {
        @Bean
        @RowcallDataSource
        DataSource queue(Environment environment) {
            return new DriverManagerDataSource(
                    environment.getProperty("spring.datasource.url"),
                    environment.getProperty("spring.datasource.username"),
                    environment.getProperty("spring.datasource.password"));
        }
    }

    @Test
    void amongSeveralDataSourcesTheStartSaysHowToNameOurs() {
        assertThat(app().beans(TwoDataSources.class).refusal()).contains("reports", "archive", "@RowcallDataSource");

        app(NO_POLLING)
                .beans(TwoDataSources.class, MarkedDataSource.class)
                .handler("q", Integer.class, job -> job.completeWith(() -> {}))
                .start();

        app.awaitState(db.number("SELECT rowcall.enqueue('q', '1')"), JobState.SUCCEEDED);
    }

    static class Dormant {
        final AtomicInteger runs = new AtomicInteger();

        @Scheduled(fixedDelay = 1)
        void run() {
            runs.incrementAndGet();
        }
    }

    @Test
    void theHostsBeansAreAsWithoutRowcall() {
        Function<AppBuilder, App> start = builder -> builder.beans(Dormant.class)
                .bean(Clock.class, Clock.offset(Clock.systemUTC(), Duration.ofDays(9)))
                .handler("q", Integer.class, job -> {})
                .start();
        App without = start.apply(app().without("dev.rowcall.autoconfigure.RowcallAutoConfiguration"));
        int loginTimeout = DriverManager.getLoginTimeout();
        App with = start.apply(app());
        with.awaitState(with.enqueue("q", 1), JobState.SUCCEEDED);

        assertThat(with.context().getBeanDefinitionNames())
                .filteredOn(name -> !name.startsWith("rowcall") && !name.startsWith("dev.rowcall.autoconfigure"))
                .containsExactlyInAnyOrder(without.context().getBeanDefinitionNames());
        for (Class<?> type : List.of(
                DataSource.class,
                Executor.class,
                TaskScheduler.class,
                TransactionManager.class,
                JdbcOperations.class,
                Flyway.class,
                JsonMapper.class)) {
            assertThat(with.context().getBeanNamesForType(type))
                    .isEqualTo(without.context().getBeanNamesForType(type));
        }
        assertThat(with.bean(Dormant.class).runs).hasValue(0);
        assertThat(DriverManager.getLoginTimeout()).isEqualTo(loginTimeout);
        assertThat(with.bean(HikariDataSource.class).getDataSourceProperties()).isEmpty();
    }

    @Test
    void itOpensAtMostFourConnectionsBeyondTheHostsPool() {
        app("spring.datasource.hikari.maximum-pool-size=2")
                .handler("q", Integer.class, job -> {})
                .start()
                .enqueueNumbers("q", 20_000);
        List<Long> open = new ArrayList<>();
        eventually(() -> {
            IntStream.range(0, 8).parallel().forEach(n -> app.queues().stats());
            open.add(
                    db.number(
                            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'rowcall'"));
            assertThat(db.jobs("state = 'succeeded'")).isEqualTo(20_000);
        });
        assertThat(Collections.max(open)).isBetween(2L, 4L);
    }

    @Test
    void nothingIsClaimedUntilTheApplicationIsReady() {
        app().start().enqueue("q", 1);
        List<Long> claimedEarly = new ArrayList<>();
        ApplicationRunner slowStart = arguments -> {
            // A claim needs its worker's row.
            claimedEarly.add(db.fleet().workers() + db.jobs("attempts > 0"));
        };

        app().bean(ApplicationRunner.class, slowStart)
                .handler("q", Integer.class, job -> {})
                .start();

        assertThat(claimedEarly).containsExactly(0L);
        awaitJobs("state = 'succeeded'", 1);
    }

    @Test
    void itWorksWithLazyBeansAndALazyDataSource() {
        app("spring.main.lazy-initialization=true", "spring.datasource.connection-fetch=lazy")
                .transactional("q", Integer.class, job -> {})
                .start();
        awaitJobs("state = 'succeeded' AND id = " + db.number("SELECT rowcall.enqueue('q', '1')"), 1);
        assertThat(app.bean(DataSource.class)).isInstanceOf(LazyConnectionDataSourceProxy.class);
    }
}
