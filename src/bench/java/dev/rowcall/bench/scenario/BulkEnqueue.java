package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.GRAPHILE;
import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Contender;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;

/** One thread enqueues through the bulk API, {@code enqueueAll} or {@code addJobs}, with no worker running. */
public final class BulkEnqueue implements Scenario {

    private static final int PER_CALL = 10_000;

    @Override
    public String name() {
        return "bulk";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(ROWCALL, GRAPHILE);
    }

    @Override
    public void run(Bench bench) throws Exception {
        var turns = bench.inTurns(name(), bench.present(contenders()), contender -> enqueue(bench, contender));
        Map<Contender, Figure> rates = bench.report().figures(turns, "jobs/s", Long::doubleValue);
        bench.report().ratio("1× Graphile Worker", rates.get(ROWCALL), rates.get(GRAPHILE), ratio -> ratio >= 1);
    }

    private static long enqueue(Bench bench, Contender contender) throws InterruptedException {
        int jobs = bench.size(100_000, 2000);
        try (Turn turn = bench.begin(contender)) {
            Child producer = turn.open(Setup.PRODUCER);
            turn.start();
            long micros = producer.ask(new Command.EnqueueAll(jobs, PER_CALL));
            long stored = turn.unfinished();
            Checks.that(stored == jobs, "%s stored %d of %d jobs", contender, stored, jobs);
            return jobs * 1_000_000L / micros;
        }
    }
}
