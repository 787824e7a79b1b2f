package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The pages that an idle process has the server read, with 10,000 schedules in its properties and with ten. */
public final class ManySchedules implements Scenario {
    @Override
    public String name() {
        return "schedules";
    }

    @Override
    public void run(Bench bench) throws Exception {
        int many = bench.size(10_000, 100);
        Map<Integer, Figure> pages = new HashMap<>();
        for (int count : List.of(many, 10)) {
            double read = bench.turn("once", count, schedules -> pagesPerSecond(bench, schedules));
            pages.put(
                    count,
                    bench.report()
                            .figure("%,d schedules".formatted(count), List.of(read), "pages/s", Double::doubleValue));
        }
        // One window may catch a chore that the other misses.
        bench.report()
                .ratio(
                        "%,d schedules: no more work than ten, to within a tenth".formatted(many),
                        pages.get(many),
                        pages.get(10),
                        ratio -> ratio <= 1.1);
    }

    private static double pagesPerSecond(Bench bench, int schedules) throws Exception {
        Map<String, String> properties = new HashMap<>();
        for (int n = 0; n < schedules; n++) {
            properties.put("rowcall.schedules.s" + n + ".cron", n % 60 + " 3 29 2 *");
            properties.put("rowcall.schedules.s" + n + ".queue", Setup.QUEUE);
        }
        try (Turn turn = bench.begin(ROWCALL)) {
            IdleQueues.countStatements(turn);
            turn.open(new Setup(Setup.EMPTY_JOBS.beans(), properties, false));
            turn.start();
            Thread.sleep(2000);
            Checks.that(
                    turn.count("SELECT count(*) FROM rowcall.live_schedule") == schedules,
                    "not all schedules were stored");
            double statements = IdleQueues.statementsPerSecond(bench, turn);
            return statements
                    * turn.count("SELECT sum(shared_blks_hit + shared_blks_read)" + IdleQueues.COUNTED)
                    / turn.count("SELECT sum(calls)" + IdleQueues.COUNTED);
        }
    }
}
