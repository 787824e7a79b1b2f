package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.EmptyHandler;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import org.springframework.beans.factory.BeanRegistrar;
import org.springframework.beans.factory.BeanRegistry;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/**
 * What a process with nothing to do asks of the server, as pg_stat_statements counts it: BEGIN, COMMIT and each
 * statement of a round trip count too. The statements themselves go to {@code logs/idle-statements.txt}.
 */
public final class IdleQueues implements Scenario {

    private static final int QUEUES = 2000;

    /** Leaves out the harness's own. */
    static final String COUNTED =
            " FROM pg_stat_statements WHERE query NOT LIKE '%pg_stat_statements%' AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())";

    @Override
    public String name() {
        return "idle";
    }

    @Override
    public void run(Bench bench) throws Exception {
        try (Turn turn = bench.begin(ROWCALL)) {
            countStatements(turn);
            turn.open(Setup.handledBy(Application.class));
            turn.start();
            // The start's own work, and compiling it, takes a while.
            Thread.sleep(bench.size(40_000, 2000));
            long began = System.nanoTime();
            Duration busyBefore = turn.cpuTime();
            double counted = bench.turn("once", ROWCALL, rowcall -> statementsPerSecond(bench, turn));
            double busy = 100.0 * turn.cpuTime().minus(busyBefore).toNanos() / (System.nanoTime() - began);
            bench.report()
                    .value(
                            "2,000 queues: under 3% of a core, for the database and the JVM together",
                            bench.report().figure(ROWCALL, List.of(busy), "% of a core", Double::doubleValue),
                            percent -> percent < 3);
            Figure rate = bench.report().figure(ROWCALL, List.of(counted), "statements/s", Double::doubleValue);
            // A worker that is not there would meet the target too.
            turn.sql()
                    .sql(
                            "SELECT rowcall.enqueue('idle-' || n, json_build_object('n', n, 'due', 0)) FROM generate_series(1, ?) n")
                    .param(QUEUES)
                    .query()
                    .singleColumn();
            turn.await(QUEUES);
            bench.report().value("5 statements a second at most", rate, perSecond -> perSecond <= 5);
        }
    }

    /** Call it before any process connects. */
    static void countStatements(Turn turn) {
        turn.sql().sql("CREATE EXTENSION pg_stat_statements").update();
        turn.sql()
                .sql("ALTER DATABASE %s SET compute_query_id = on".formatted(turn.database()))
                .update();
    }

    static double statementsPerSecond(Bench bench, Turn turn) throws Exception {
        // One long window, because the median of short ones would leave out the rarer chores.
        int seconds = bench.size(20, 2);
        turn.sql().sql("SELECT pg_stat_statements_reset()").query().singleValue();
        Thread.sleep(seconds * 1000L);
        long calls = turn.count("SELECT coalesce(sum(calls), 0)" + COUNTED);
        Checks.that(calls > 0, "pg_stat_statements saw not even a poll");
        Files.write(
                bench.output("logs/idle-statements.txt"),
                turn.sql()
                        .sql("SELECT calls || ' calls: ' || query" + COUNTED + " ORDER BY calls DESC")
                        .query(String.class)
                        .list());
        return (double) calls / seconds;
    }

    @Import(Handlers.class)
    static class Application {}

    static class Handlers implements BeanRegistrar {

        @Override
        public void register(BeanRegistry registry, Environment environment) {
            for (int n = 1; n <= QUEUES; n++) {
                String queue = "idle-" + n;
                registry.registerBean(
                        queue,
                        EmptyHandler.class,
                        bean -> bean.supplier(context -> new EmptyHandler() {
                            @Override
                            public String queue() {
                                return queue;
                            }
                        }));
            }
        }
    }
}
