package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.GRAPHILE;
import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Contender;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;

/** From just before the enqueue call in one process to the handler's start in another, which is idle. */
public final class Latency implements Scenario {

    /** Long enough for each job to be done before the next. */
    static final long GAP_MICROS = 12_000;

    @Override
    public String name() {
        return "latency";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(ROWCALL, GRAPHILE);
    }

    @Override
    public void run(Bench bench) throws Exception {
        List<Contender> contenders = bench.present(contenders());
        warmUp(bench, contenders);
        bench.tune(
                contenders,
                peer -> trickle(bench, peer, new Command.Trickle(300, GAP_MICROS, 0)),
                turn -> -turn.late(50));
        Command.Trickle measured = new Command.Trickle(bench.size(1500, 20), GAP_MICROS, 0);
        var turns = bench.rounds(contenders, contender -> trickle(bench, contender, measured));
        for (int percentile : List.of(50, 99)) {
            double most = percentile == 50 ? 1.1 : 1.3;
            Map<Contender, Figure> late =
                    bench.report().figures(turns, "ms at p" + percentile, turn -> turn.late(percentile));
            bench.report()
                    .ratio(
                            "p%d at most %s× Graphile Worker's".formatted(percentile, most),
                            late.get(ROWCALL),
                            late.get(GRAPHILE),
                            ratio -> ratio <= most);
        }
    }

    /** With short gaps, because a measured turn has too few jobs to get this path compiled. */
    static void warmUp(Bench bench, List<Contender> contenders) throws Exception {
        bench.warmUp("trickle", contenders, contender -> trickle(bench, contender, new Command.Trickle(5000, 1000, 0)));
    }

    static Drained trickle(Bench bench, Contender contender, Command.Trickle jobs) throws InterruptedException {
        try (Turn turn = bench.begin(contender)) {
            turn.open(Setup.EMPTY_JOBS);
            return trickle(turn, jobs);
        }
    }

    /** Sends the jobs from a further process to the workers that the turn has. */
    static Drained trickle(Turn turn, Command.Trickle jobs) throws InterruptedException {
        Child producer = turn.open(Setup.PRODUCER);
        turn.start();
        // A worker that is not listening yet would charge its start-up to the first jobs.
        Thread.sleep(300);
        producer.ask(jobs);
        return turn.await(jobs.jobs());
    }
}
