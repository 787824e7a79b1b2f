package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.NewJob;
import dev.rowcall.Schedules;
import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Host;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.time.ZoneOffset;
import java.util.List;

/** How soon 100,000 schedules that tick together have their jobs, and how late another queue's jobs and ticks are meanwhile. */
public final class TickBurst implements Scenario {
    private static final String SCHEDULES = """
            INSERT INTO rowcall.schedule (name, cron, zone, queue, payload, tenant, next_tick)
            SELECT 'report-' || n, '0 9 * * *', 'Europe/Berlin', 'reports', '1', 'customer-' || n, now() + interval '1 day'
            FROM generate_series(1, :count) n
            """;

    private static final String MILLIS_LATE = """
            SELECT coalesce(1000 * date_part('epoch', max(created_at - (headers ->> 'rowcall-tick')::timestamptz)), -1)::bigint
            FROM rowcall.job WHERE queue = '%s'
            """;

    @Override
    public String name() {
        return "ticks";
    }

    @Override
    public void run(Bench bench) throws Exception {
        int count = bench.size(100_000, 5000);
        bench.warmUp(name(), List.of(ROWCALL), any -> measure(bench, count / 5));
        Result measured = bench.turn("measured", count, schedules -> measure(bench, schedules));
        List<Result> result = List.of(measured);
        String burst = "%,d schedules with one tick".formatted(count);
        bench.report()
                .value(
                        burst + ": all have their jobs within a minute",
                        bench.report().figure(burst, result, "s", turn -> turn.burstMillis() / 1000.0),
                        seconds -> seconds <= 60);
        bench.report()
                .value(
                        "another queue's ticks meanwhile: within 500 ms",
                        bench.report().figure("another queue's ticks", result, "ms at most", Result::otherTickMillis),
                        ms -> ms <= 500);
        bench.report()
                .value(
                        "another queue's jobs meanwhile: within 500 ms",
                        bench.report()
                                .figure(
                                        "another queue's jobs",
                                        result,
                                        "ms at most",
                                        turn -> turn.jobs().late(100)),
                        ms -> ms <= 500);
        bench.report()
                .figure(
                        "another queue's jobs",
                        result,
                        "ms at p50",
                        turn -> turn.jobs().late(50));
    }

    private static Result measure(Bench bench, int count) throws Exception {
        try (Turn turn = bench.begin(ROWCALL)) {
            Child worker = turn.open(Setup.EMPTY_JOBS);
            turn.sql().sql(SCHEDULES).param("count", count).update();
            turn.start();
            turn.sql()
                    .sql("UPDATE rowcall.schedule SET next_tick = date_trunc('second', now()) + interval '4 seconds'")
                    .update();
            worker.ask(new TickEverySecond());
            int jobs = bench.size(count / 125, 250);
            worker.ask(new Command.Trickle(jobs, 20_000, 0));
            for (int waited = 0;
                    turn.count("SELECT count(*) FROM rowcall.schedule WHERE last_tick IS NULL") > 0;
                    waited++) {
                Checks.that(waited < 120, "the ticks were not made in two minutes");
                Thread.sleep(1000);
            }
            Drained started = turn.awaitStarts(jobs);
            Checks.that(
                    turn.count("SELECT count(*) FROM rowcall.job WHERE queue = 'reports'") == count,
                    "a tick is missing or doubled");
            return new Result(
                    turn.count(MILLIS_LATE.formatted("reports")), turn.count(MILLIS_LATE.formatted("beats")), started);
        }
    }

    private record Result(long burstMillis, long otherTickMillis, Drained jobs) {}

    /** Makes the other queue's schedule. */
    public record TickEverySecond() implements Command<Void> {
        @Override
        public Void run(Host host) {
            host.bean(Schedules.class).put("beat", "* * * * * *", ZoneOffset.UTC, NewJob.of("beats", 1));
            return null;
        }
    }
}
