package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.RoundTrips;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;

/** Four clients send, receive and delete in batches of ten: through the SQS endpoint, and through the HTTP API. */
public final class OverSqs implements Scenario {

    private static final String SQS = "sqs";
    private static final String OWN = "rowcall";

    @Override
    public String name() {
        return "sqs";
    }

    @Override
    public void run(Bench bench) throws Exception {
        int jobs = bench.size(50_000, 500);
        var turns = bench.inTurns(name(), List.of(SQS, OWN), protocol -> {
            try (Turn turn = bench.begin(ROWCALL)) {
                // With the retention that CreateQueue would give it.
                Child server = turn.open(Setup.SERVER.with("rowcall.queues." + Setup.QUEUE + ".expire-after", "4d"));
                turn.openClients(
                        RoundTrips.class,
                        Setup.PRODUCER
                                .with("port", server.ask(new OverHttp.Port()))
                                .with("calls", 4)
                                .with("jobs", jobs)
                                .with("protocol", protocol));
                turn.start();
                return turn.await(jobs);
            }
        });
        Map<String, Figure> rates = bench.report().figures(turns, "jobs/s", Drained::rate);
        bench.report().ratio("70% of the HTTP API's rate", rates.get(SQS), rates.get(OWN), ratio -> ratio >= 0.7);
    }
}
