package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Report;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;

/** A backlog that is far larger than the heap, against one a tenth of its size in the same process. */
public final class LargeBacklog implements Scenario {

    private static final int HEAP_MEGABYTES = 256;

    @Override
    public String name() {
        return "backlog";
    }

    @Override
    public void run(Bench bench) throws Exception {
        int small = bench.size(300_000, 2000);
        Bench.Trial<Integer, Drained> drain = jobs -> {
            try (Turn turn = bench.begin(ROWCALL)) {
                turn.open(Setup.EMPTY_JOBS, HEAP_MEGABYTES);
                return turn.drain(jobs);
            }
        };
        bench.warmUp(name(), List.of(small), drain);
        // One on each side, so that a machine that drifts in speed favours neither size.
        Drained before = bench.turn("before", small, drain);
        Drained large = bench.turn("large", 10 * small, drain);
        Drained after = bench.turn("after", small, drain);
        Report report = bench.report();
        report.ratio(
                "90%% of the rate at %,d".formatted(small),
                report.figure("large backlog", List.of(large), "jobs/s", Drained::rate),
                report.figure("small backlog", List.of(before, after), "jobs/s", Drained::rate),
                ratio -> ratio >= 0.9);
    }
}
