package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.DB_SCHEDULER;
import static dev.rowcall.bench.harness.Contender.GRAPHILE;
import static dev.rowcall.bench.harness.Contender.JOBRUNR;
import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Contender;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.OldSnapshot;
import dev.rowcall.bench.harness.RateChart;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.nio.file.Files;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A long drain while another transaction holds a snapshot, as a report or pg_dump would. The peers get a fixed time. */
public final class HeldSnapshot implements Scenario {

    private static final String UNHELD = "Rowcall, no snapshot held";

    @Override
    public String name() {
        return "snapshot";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(ROWCALL, GRAPHILE, DB_SCHEDULER, JOBRUNR);
    }

    @Override
    public void run(Bench bench) throws Exception {
        int jobs = bench.size(1_000_000, 10_000);
        List<Contender> contenders = bench.present(contenders());
        EmptyJobs.warmUp(bench, contenders);
        Map<String, Drained> turns = new LinkedHashMap<>();
        for (Contender contender : contenders) {
            turns.put(contender.toString(), bench.turn("held", contender, who -> drainHeld(bench, who, jobs)));
            if (contender == ROWCALL) {
                turns.put(UNHELD, bench.turn("not held", contender, who -> EmptyJobs.drain(bench, who, jobs)));
            }
        }
        Map<String, Figure> rates = new LinkedHashMap<>();
        turns.forEach(
                (name, turn) -> rates.put(name, bench.report().figure(name, List.of(turn), "jobs/s", Drained::rate)));
        bench.report()
                .ratio(
                        "80% of the rate without it",
                        rates.get(ROWCALL.toString()), rates.get(UNHELD), ratio -> ratio >= 0.8);
        Files.writeString(
                bench.output(RateChart.FILE), RateChart.draw("Draining a backlog while a snapshot is held", turns));
    }

    private static Drained drainHeld(Bench bench, Contender contender, int size) throws Exception {
        int jobs = contender.share(size);
        try (Turn turn = bench.begin(contender)) {
            turn.open(Setup.EMPTY_JOBS);
            turn.load(jobs);
            try (OldSnapshot snapshot = new OldSnapshot(turn)) {
                turn.start();
                return contender == ROWCALL
                        ? turn.await(jobs)
                        : turn.awaitAtMost(jobs, Duration.ofSeconds(bench.size(15, 2)));
            }
        }
    }
}
