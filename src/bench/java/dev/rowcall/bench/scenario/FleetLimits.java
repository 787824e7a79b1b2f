package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Three processes work a backlog under a global concurrency, and under a rate. Passing a limit fails the run. */
public final class FleetLimits implements Scenario {
    private static final String MOST_RUNNING = """
            SELECT max(running) FROM (
                SELECT sum(change) OVER (ORDER BY at, change) AS running
                FROM rowcall.jobs CROSS JOIN LATERAL (VALUES (started_at, 1), (finished_at, -1)) AS event (at, change)) counted
            """;

    @Override
    public String name() {
        return "limits";
    }

    @Override
    public void run(Bench bench) throws Exception {
        String capped = "global-concurrency: 8";
        String rated = "rate: 100/s";
        Map<String, Figure> rates = bench.report()
                .figures(
                        bench.inTurns(
                                name(),
                                List.of(capped, rated),
                                limit -> limit.equals(capped) ? underACap(bench) : underARate(bench)),
                        "jobs/s",
                        Double::doubleValue);
        bench.report()
                .value(
                        capped + ", 20 ms jobs: never 9, and 85% of 400 a second",
                        rates.get(capped),
                        rate -> rate >= 340);
        bench.report()
                .value(rated + ": never more in any second, and at least 90", rates.get(rated), rate -> rate >= 90);
    }

    private static double underACap(Bench bench) throws InterruptedException {
        try (Turn turn = bench.begin(ROWCALL)) {
            IntStream.range(0, 3)
                    .forEach(n -> turn.open(
                            Setup.handledBy(Scaling.Waits.class).with("rowcall.defaults.global-concurrency", 8)));
            Drained drained = turn.drain(bench.size(1600, 100));
            Checks.that(turn.count(MOST_RUNNING) <= 8, "%d jobs ran at once", turn.count(MOST_RUNNING));
            return drained.rate();
        }
    }

    private static double underARate(Bench bench) throws InterruptedException {
        try (Turn turn = bench.begin(ROWCALL)) {
            IntStream.range(0, 3).forEach(n -> turn.open(Setup.EMPTY_JOBS.with("rowcall.defaults.rate", "100/s")));
            // Due at the start of time, so that each job's lateness is the time of its handler's start.
            int jobs = bench.size(401, 101);
            turn.sql()
                    .sql(
                            "SELECT count(rowcall.enqueue('bench', json_build_object('n', n, 'due', 1))) FROM generate_series(1, ?) n")
                    .param(jobs)
                    .query()
                    .singleValue();
            turn.start();
            List<Long> starts = turn.await(jobs).lateness();
            // A tiny run has no warm-up, and its first handlers start long after their claims.
            for (int i = 100; i < jobs; i++) {
                Checks.that(
                        bench.isTiny() || starts.get(i) - starts.get(i - 100) > 1_000_000,
                        "101 handlers started within a second");
            }
            return (jobs - 1) * 1e6 / (starts.get(jobs - 1) - starts.get(0));
        }
    }
}
