package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.DB_SCHEDULER;
import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.BatchJobHandler;
import dev.rowcall.Job;
import dev.rowcall.bench.contender.EmptyHandler;
import dev.rowcall.bench.contender.Payload;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.contender.Tally;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Contender;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** Each job inserts a row. Rowcall commits it with the job's completion; db-scheduler commits the two apart. */
public final class Inserts implements Scenario {

    private static final Way ONE_BY_ONE = new Way("Rowcall", ROWCALL, Setup.handledBy(OneByOne.class), 0.9);

    private static final Way PEER = new Way("db-scheduler", DB_SCHEDULER, Setup.EMPTY_JOBS.inserting(), 0);

    private static final List<Way> WAYS = List.of(
            ONE_BY_ONE,
            new Way(
                    "jobs-per-transaction: 50",
                    ROWCALL,
                    ONE_BY_ONE.setup().with("rowcall.defaults.jobs-per-transaction", 50),
                    3),
            new Way("a batch handler", ROWCALL, Setup.handledBy(InBatches.class), 6),
            PEER);

    @Override
    public String name() {
        return "insert";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(ROWCALL, DB_SCHEDULER);
    }

    @Override
    public void run(Bench bench) throws Exception {
        List<Contender> present = bench.present(contenders());
        List<Way> ways =
                WAYS.stream().filter(way -> present.contains(way.contender())).toList();
        bench.warmUp(name(), ways, way -> drain(bench, way, 15_000));
        bench.tune(present, peer -> drain(bench, PEER, 15_000), Drained::rate);
        var turns = bench.rounds(ways, way -> drain(bench, way, bench.size(30_000, 500)));
        Map<Way, Figure> rates = bench.report().figures(turns, "jobs/s", Drained::rate);
        for (Way way : WAYS.subList(0, WAYS.indexOf(PEER))) {
            bench.report()
                    .ratio(
                            "%s: %s× db-scheduler".formatted(way, way.target()),
                            rates.get(way),
                            rates.get(PEER),
                            ratio -> ratio >= way.target());
        }
    }

    private static Drained drain(Bench bench, Way way, int jobs) throws InterruptedException {
        return drain(bench, way.contender(), way.setup(), jobs, 1);
    }

    /** Fails unless each job has written exactly so many rows. */
    static Drained drain(Bench bench, Contender contender, Setup setup, int jobs, int rowsForEach)
            throws InterruptedException {
        try (Turn turn = bench.begin(contender)) {
            // No unique key, which would turn a second run's row into an error where it should be counted.
            turn.sql().sql("CREATE TABLE effect (n integer NOT NULL)").update();
            turn.open(setup.withPool(Setup.POOL).with("rowcall.defaults.concurrency", Setup.THREADS));
            Drained drained = turn.drain(jobs);
            long rows = turn.count("SELECT count(*) FROM effect");
            long distinct = turn.count("SELECT count(DISTINCT n) FROM effect");
            Checks.that(
                    rows == (long) rowsForEach * drained.jobs() && distinct == rows,
                    "%s wrote %d rows, %d of them distinct, for %d jobs",
                    contender,
                    rows,
                    distinct,
                    drained.jobs());
            return drained;
        }
    }

    /** {@code target} is the ratio to the peer that this way should reach. */
    private record Way(String label, Contender contender, Setup setup, double target) {
        @Override
        public String toString() {
            return label;
        }
    }

    static class OneByOne extends EmptyHandler {

        private final JdbcTemplate jdbc;

        OneByOne(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Override
        @Transactional
        public void handle(Job<Payload> job) {
            Tally.started(job.payload());
            jdbc.update(Setup.INSERT, job.payload().n());
        }
    }

    static class InBatches implements BatchJobHandler<Payload> {

        private final JdbcTemplate jdbc;

        InBatches(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Override
        public String queue() {
            return Setup.QUEUE;
        }

        @Override
        @Transactional
        public void handle(List<Job<Payload>> jobs) {
            jobs.forEach(job -> Tally.started(job.payload()));
            jdbc.batchUpdate(
                    Setup.INSERT,
                    jobs.stream().map(job -> new Object[] {job.payload().n()}).toList());
        }
    }
}
