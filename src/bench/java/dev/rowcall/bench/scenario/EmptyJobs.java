package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.DB_SCHEDULER;
import static dev.rowcall.bench.harness.Contender.GRAPHILE;
import static dev.rowcall.bench.harness.Contender.LIMIT;
import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Contender;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;

/** One process drains a backlog of jobs that do nothing. */
public final class EmptyJobs implements Scenario {

    @Override
    public String name() {
        return "drain";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.values());
    }

    @Override
    public void run(Bench bench) throws Exception {
        int jobs = bench.size(100_000, 3000);
        warmUp(bench, bench.present(contenders()));
        bench.tune(bench.present(contenders()), peer -> drain(bench, peer, peer.share(jobs)), Drained::rate);
        var turns = bench.rounds(
                bench.present(contenders()), contender -> drain(bench, contender, contender.backlog(jobs)));
        Map<Contender, Figure> rates = bench.report().figures(turns, "jobs/s", Drained::rate);
        Figure ours = rates.get(ROWCALL);
        bench.report().ratio("6× db-scheduler", ours, rates.get(DB_SCHEDULER), ratio -> ratio >= 6);
        bench.report().ratio("1.5× Graphile Worker", ours, rates.get(GRAPHILE), ratio -> ratio >= 1.5);
        bench.report().ratio("70% of the limit", ours, rates.get(LIMIT), ratio -> ratio >= 0.7);
    }

    static void warmUp(Bench bench, List<Contender> contenders) throws Exception {
        bench.warmUp("empty jobs", contenders, contender -> drain(bench, contender, contender.share(100_000)));
    }

    static Drained drain(Bench bench, Contender contender, int jobs) throws InterruptedException {
        try (Turn turn = bench.begin(contender)) {
            turn.open(Setup.EMPTY_JOBS);
            return turn.drain(jobs);
        }
    }
}
