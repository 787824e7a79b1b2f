package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.contender.WaitingHandler;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Report;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.stream.IntStream;

/** Three processes work a backlog under a global concurrency, and under a rate. Passing a limit fails the run. */
public final class FleetLimits implements Scenario {
    private static final String MOST_RUNNING = """
            SELECT max(running) FROM (
                SELECT sum(change) OVER (ORDER BY at, change) AS running
                FROM rowcall.jobs CROSS JOIN LATERAL (VALUES (started_at, 1), (finished_at, -1)) AS event (at, change)) counted
            """;

    private static final String MOST_CLAIMED = """
            SELECT max(claims) FROM (
                SELECT count(*) OVER (ORDER BY started_at RANGE interval '1 second' PRECEDING) AS claims FROM rowcall.jobs) counted
            """;

    @Override
    public String name() {
        return "limits";
    }

    @Override
    public void run(Bench bench) throws Exception {
        String capped = "global-concurrency: 8";
        String rated = "rate: 100/s";
        List<Double> underCap = bench.inTurns(capped, List.of(capped), limit -> underACap(bench))
                .get(capped);
        List<Paced> underRate =
                bench.rounds(List.of(rated), limit -> underARate(bench)).get(rated);
        Report report = bench.report();
        report.value(
                capped + ", 20 ms jobs: never 9, and 350 of the 400 a second that it allows",
                report.figure(capped, underCap, "jobs/s", Double::doubleValue),
                rate -> rate >= 350);
        report.value(
                rated + ": never more claims in any second, and at least 90",
                report.figure(rated, underRate, "jobs/s", Paced::rate),
                rate -> rate >= 90);
        double most = underRate.stream().mapToInt(Paced::mostStarts).max().orElseThrow();
        report.value(
                rated + ": never more handlers started in any second of any turn",
                report.figure(rated, List.of(most), "starts", Double::doubleValue),
                starts -> starts <= 100);
    }

    private static double underACap(Bench bench) throws InterruptedException {
        try (Turn turn = bench.begin(ROWCALL)) {
            IntStream.range(0, 3)
                    .forEach(n -> turn.open(WaitingHandler.setup(20).with("rowcall.defaults.global-concurrency", 8)));
            Drained drained = turn.drain(bench.size(1600, 100));
            Checks.that(turn.count(MOST_RUNNING) <= 8, "%d jobs ran at once", turn.count(MOST_RUNNING));
            return drained.rate();
        }
    }

    private static Paced underARate(Bench bench) throws InterruptedException {
        try (Turn turn = bench.begin(ROWCALL)) {
            IntStream.range(0, 3).forEach(n -> turn.open(Setup.EMPTY_JOBS.with("rowcall.defaults.rate", "100/s")));
            // Due at the start of time, so that each job's lateness is the time of its handler's start.
            int jobs = bench.size(401, 101);
            turn.enqueue(jobs, 1);
            turn.start();
            List<Long> starts = turn.await(jobs).lateness();
            Checks.that(
                    turn.count(MOST_CLAIMED) <= 100, "%d jobs were claimed within a second", turn.count(MOST_CLAIMED));
            long mostStarts = starts.stream()
                    .mapToLong(from -> starts.stream()
                            .filter(start -> start >= from && start < from + 1_000_000)
                            .count())
                    .max()
                    .orElseThrow();
            return new Paced((jobs - 1) * 1e6 / (starts.get(jobs - 1) - starts.get(0)), (int) mostStarts);
        }
    }

    /** The limit is on claims. A pause between a claim and its handler can bring starts closer together. */
    private record Paced(double rate, int mostStarts) {}
}
