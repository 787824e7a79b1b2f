package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Report;
import dev.rowcall.bench.harness.Scenario;
import java.util.List;

/** How punctually a job starts that another process has delayed, by less than the poll interval or by more. */
public final class DelayedJobs implements Scenario {

    @Override
    public String name() {
        return "delayed";
    }

    @Override
    public void run(Bench bench) throws Exception {
        Latency.warmUp(bench, contenders());
        Command.Trickle jobs = new Command.Trickle(bench.size(300, 20), 5000, 1_000_000);
        List<Drained> turns = bench.rounds(contenders(), contender -> Latency.trickle(bench, contender, jobs))
                .get(ROWCALL);
        Report report = bench.report();
        Figure late = report.figure(ROWCALL, turns, "ms late at p99", turn -> turn.late(99));
        report.value("within 50 ms of its time", late, millis -> millis <= 50);
        // A median would forgive one turn with an early job.
        double earliest = turns.stream().mapToDouble(turn -> turn.late(0)).min().orElseThrow();
        report.value("never before", new Figure("ms late at least", List.of(earliest)), millis -> millis >= 0);
    }
}
