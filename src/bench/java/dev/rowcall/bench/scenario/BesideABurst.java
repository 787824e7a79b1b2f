package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.OldSnapshot;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;

/** How soon grouped jobs start while another queue's million new groups are being unblocked. */
public final class BesideABurst implements Scenario {

    private static final String BURST =
            "SELECT count(rowcall.enqueue('burst', '1', group_key => n::text)) FROM generate_series(1, %d) n";

    private static final String LEFT = "SELECT count(*) FROM rowcall.job WHERE queue = 'burst' AND state = 'blocked'";

    @Override
    public String name() {
        return "burst";
    }

    @Override
    public void run(Bench bench) throws Exception {
        int groups = bench.size(1_000_000, 100_000);
        bench.warmUp(name(), List.of(ROWCALL), any -> measure(bench, groups / 2, false));
        for (boolean held : List.of(false, true)) {
            String name = "beside %,d groups%s".formatted(groups, held ? " and an old snapshot" : "");
            Drained started = bench.turn("measured", name, any -> measure(bench, groups, held));
            Figure slowest = bench.report().figure(name, List.of(started), "ms at most", turn -> turn.late(100));
            bench.report().value(name + ": within 500 ms", slowest, ms -> ms <= 500);
        }
    }

    private static Drained measure(Bench bench, int groups, boolean held) throws Exception {
        try (Turn turn = bench.begin(ROWCALL)) {
            Child worker = turn.open(Setup.EMPTY_JOBS);
            turn.start();
            try (OldSnapshot snapshot = held ? new OldSnapshot(turn) : null) {
                turn.count(BURST.formatted(groups));
                BesideABacklog.Newcomers urgent = new BesideABacklog.Newcomers(true, bench.size(300, 5));
                worker.ask(urgent);
                Drained started = turn.awaitStarts(urgent.jobs());
                Checks.that(turn.count(LEFT) > 0, "the burst was over too soon");
                return started;
            }
        }
    }
}
