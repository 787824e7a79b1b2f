package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Host;
import dev.rowcall.bench.contender.HttpConsumers;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.runtime.PrivateContext;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import org.springframework.core.env.Environment;

/** Consumers that claim over HTTP, against a handler on the same jobs. */
public final class OverHttp {
    private static final String HANDLER = "a Java handler";
    private static final String CONSUMER = "HTTP consumers";
    private static final List<String> ENTRANTS = List.of(CONSUMER, HANDLER);

    private OverHttp() {}

    private static void open(Turn turn, String entrant, int calls, int max) {
        if (entrant.equals(HANDLER)) {
            turn.open(Setup.EMPTY_JOBS);
        } else {
            turn.openClients(
                    HttpConsumers.class,
                    consumersOf(turn.open(Setup.SERVER), calls).with("max", max));
        }
    }

    private static Setup consumersOf(Child server, int calls) {
        return Setup.PRODUCER.with("port", server.ask(new Port())).with("calls", calls);
    }

    /** From just before the enqueue call in one process, through the server, to the answer in a third. */
    public static final class Answer implements Scenario {
        @Override
        public String name() {
            return "http-latency";
        }

        @Override
        public void run(Bench bench) throws Exception {
            bench.warmUp(name(), ENTRANTS, entrant -> trickle(bench, entrant, new Command.Trickle(4000, 1000, 0)));
            var turns = bench.rounds(
                    ENTRANTS,
                    entrant ->
                            trickle(bench, entrant, new Command.Trickle(bench.size(200, 20), Latency.GAP_MICROS, 0)));
            Map<String, Figure> late = bench.report().figures(turns, "ms at p50", turn -> turn.late(50));
            bench.report()
                    .ratio(
                            "p50 at most 2× a Java handler's",
                            late.get(CONSUMER),
                            late.get(HANDLER),
                            ratio -> ratio <= 2);
        }

        private static Drained trickle(Bench bench, String entrant, Command.Trickle jobs) throws InterruptedException {
            try (Turn turn = bench.begin(ROWCALL)) {
                open(turn, entrant, 2, 1);
                return Latency.trickle(turn, jobs);
            }
        }
    }

    /** Four consumers claim and complete in batches of 100. */
    public static final class Batches implements Scenario {
        @Override
        public String name() {
            return "http-drain";
        }

        @Override
        public void run(Bench bench) throws Exception {
            var turns = bench.inTurns(name(), ENTRANTS, entrant -> {
                try (Turn turn = bench.begin(ROWCALL)) {
                    open(turn, entrant, 4, 100);
                    return turn.drain(bench.size(100_000, 2000));
                }
            });
            Map<String, Figure> rates = bench.report().figures(turns, "jobs/s", Drained::rate);
            bench.report()
                    .ratio(
                            "a third of a Java handler's rate",
                            rates.get(CONSUMER),
                            rates.get(HANDLER),
                            ratio -> ratio >= 1.0 / 3);
        }
    }

    /** Calls wait at a server with 256 MB of heap, and then each gets a job. The turn fails unless all are served. */
    public static final class Crowd implements Scenario {
        @Override
        public String name() {
            return "http-waiting";
        }

        @Override
        public void run(Bench bench) throws Exception {
            int calls = bench.size(5000, 50);
            try (Turn turn = bench.begin(ROWCALL)) {
                IdleQueues.countStatements(turn);
                Child server = turn.open(Setup.SERVER, 256);
                turn.openClients(HttpConsumers.class, consumersOf(server, calls).with("once", true));
                turn.start();
                for (int i = 0; server.ask(new Waiting()) < calls; i++) {
                    Checks.that(i < 300, "only %d of %d calls are waiting", server.ask(new Waiting()), calls);
                    Thread.sleep(100);
                }
                double counted = bench.turn("once", ROWCALL, rowcall -> IdleQueues.statementsPerSecond(bench, turn));
                double heap = server.ask(new LiveMegabytes());
                server.ask(new Command.EnqueueAll(calls, calls));
                bench.report().figure(ROWCALL, List.of(turn.await(calls)), "s to serve all", Drained::seconds);
                bench.report()
                        .value(
                                "%,d calls wait in 256 MB, and all are served".formatted(calls),
                                bench.report().figure(ROWCALL, List.of(heap), "MB live", Double::doubleValue),
                                megabytes -> megabytes < 256);
                bench.report()
                        .value(
                                "the load of an idle process, 5 statements a second at most",
                                bench.report().figure(ROWCALL, List.of(counted), "statements/s", Double::doubleValue),
                                perSecond -> perSecond <= 5);
            }
        }
    }

    public record Port() implements Command<Integer> {
        @Override
        public Integer run(Host host) {
            return host.bean(Environment.class).getProperty("local.server.port", Integer.class);
        }
    }

    public record Waiting() implements Command<Integer> {
        @Override
        public Integer run(Host host) {
            return host.bean(PrivateContext.class).get(LongPollService.class).waiting();
        }
    }

    public record LiveMegabytes() implements Command<Double> {
        @Override
        public Double run(Host host) {
            System.gc();
            return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1048576.0;
        }
    }
}
