package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.WaitingHandler;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Several processes share one queue of jobs that wait, as they would for another service. */
public final class Scaling implements Scenario {

    /** Long enough for two cores not to be the limit for eight processes. */
    private static final int WAIT_MILLIS = 1000;

    private static final Fleet ONE = new Fleet(1);
    private static final List<Fleet> MORE = List.of(new Fleet(2), new Fleet(4), new Fleet(8));

    @Override
    public String name() {
        return "scaling";
    }

    @Override
    public void run(Bench bench) throws Exception {
        List<Fleet> fleets = new ArrayList<>(MORE);
        fleets.add(0, ONE);
        Bench.Trial<Fleet, Drained> drain = fleet -> {
            try (Turn turn = bench.begin(ROWCALL)) {
                for (int i = 0; i < fleet.processes(); i++) {
                    turn.open(WaitingHandler.setup(WAIT_MILLIS));
                }
                // The jobs come once all processes work, or the last one's start would count against it.
                int jobs = fleet.processes() * bench.size(128, 16);
                turn.start();
                turn.enqueue(jobs, 0);
                return turn.await(jobs);
            }
        };
        // The largest fleet holds the processes of the others. Handlers that only wait need no compiled code.
        bench.turn("warm-up", fleets.get(fleets.size() - 1), drain);
        var turns = bench.rounds(fleets, drain);
        Map<Fleet, Figure> rates = bench.report().figures(turns, "jobs/s", Drained::rate);
        for (Fleet fleet : MORE) {
            double least = 0.9 * fleet.processes();
            bench.report()
                    .ratio(
                            "%s: 90%% of linear, %.1f×".formatted(fleet, least),
                            rates.get(fleet),
                            rates.get(ONE),
                            ratio -> ratio >= least);
        }
    }

    private record Fleet(int processes) {
        @Override
        public String toString() {
            return processes == 1 ? "1 process" : processes + " processes";
        }
    }
}
