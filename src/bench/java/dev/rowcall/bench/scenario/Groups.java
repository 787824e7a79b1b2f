package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.DB_SCHEDULER;
import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Host;
import dev.rowcall.bench.contender.Payload;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Contender;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Jobs in 1,000 groups, each of which must run in order, against db-scheduler on jobs that need not. */
public final class Groups implements Scenario {
    @Override
    public String name() {
        return "groups";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(ROWCALL, DB_SCHEDULER);
    }

    @Override
    public void run(Bench bench) throws Exception {
        List<Contender> contenders = bench.present(contenders());
        EmptyJobs.warmUp(bench, contenders);
        var turns = bench.rounds(
                contenders,
                contender -> contender == ROWCALL
                        ? drain(bench)
                        : EmptyJobs.drain(bench, contender, contender.share(bench.size(100_000, 2000))));
        Map<Contender, Figure> rates = bench.report().figures(turns, "jobs/s", Drained::rate);
        bench.report()
                .ratio(
                        "1× db-scheduler on plain jobs",
                        rates.get(ROWCALL),
                        rates.get(DB_SCHEDULER),
                        ratio -> ratio >= 1);
    }

    /** Fails if a job of a group began before the one before it had finished. */
    static void checkOrder(Turn turn) {
        long early = turn.count("""
                SELECT count(*) FROM (
                    SELECT started_at < lag(finished_at) OVER (PARTITION BY queue, group_key ORDER BY (payload ->> 'n')::int) AS early FROM rowcall.jobs
                ) ordered WHERE early
                """);
        Checks.that(early == 0, "%d jobs began out of order", early);
    }

    private static Drained drain(Bench bench) throws InterruptedException {
        try (Turn turn = bench.begin(ROWCALL)) {
            Fill fill = new Fill(bench.size(100_000, 1000), bench.size(1000, 100));
            turn.open(Setup.EMPTY_JOBS).ask(fill);
            turn.start();
            Drained drained = turn.await(fill.jobs());
            checkOrder(turn);
            return drained;
        }
    }

    record Fill(int jobs, int groups) implements Command<Void> {
        @Override
        public Void run(Host host) {
            host.bean(Jobs.class)
                    .enqueueAll(IntStream.rangeClosed(1, jobs)
                            .mapToObj(n ->
                                    NewJob.of(Setup.QUEUE, new Payload(n, 0)).group("g" + n % groups))
                            .toList());
            return null;
        }
    }
}
