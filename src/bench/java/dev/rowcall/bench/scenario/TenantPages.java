package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.JobQuery;
import dev.rowcall.JobState;
import dev.rowcall.Jobs;
import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Host;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The time that {@code Jobs.list} takes for a page of one tenant's jobs, with 5 million jobs stored and with 50,000. */
public final class TenantPages implements Scenario {
    private static final List<Page> PAGES =
            List.of(new Page("small", false), new Page("large", false), new Page("large", true));

    /** The small tenant has 200 jobs whatever the total, and the large one has a tenth of all. One job in 50 has failed, and one waits. */
    private static final String FILL = """
            WITH made AS (
                SELECT n AS id, 'q' || n % 3 AS queue, CASE WHEN n % 500 < 10 THEN 'failed' WHEN n % 500 < 20 THEN 'ready' ELSE 'succeeded' END AS state,
                    CASE WHEN n % (:jobs / 200) = 1 THEN 'small' WHEN n % 10 = 0 THEN 'large' ELSE 't' || n % 997 END AS tenant
                FROM generate_series(1, :jobs) n
            ), waiting AS (
                INSERT INTO rowcall.job (id, queue, payload, payload_bytes, lane, tenant, run_at)
                SELECT id, queue, '1', 1, 14, tenant, now() FROM made WHERE state = 'ready'
            )
            INSERT INTO rowcall.finished_job (id, queue, state, priority, attempts, run_at, created_at, payload, tenant)
            SELECT id, queue, state, 4, 1, now(), now(), '1', tenant FROM made WHERE state <> 'ready'
            """;

    @Override
    public String name() {
        return "tenant-pages";
    }

    @Override
    public void run(Bench bench) throws Exception {
        int many = bench.size(5_000_000, 100_000);
        bench.warmUp(name(), List.of(50_000), jobs -> times(bench, jobs));
        List<Double> small = bench.turn("once", 50_000, jobs -> times(bench, jobs));
        List<Double> large = bench.turn("once", many, jobs -> times(bench, jobs));
        for (int i = 0; i < PAGES.size(); i++) {
            Page page = PAGES.get(i);
            bench.report()
                    .ratio(
                            page + ": at most 2× its time among 50,000",
                            figure(bench, page, many, large.get(i)),
                            figure(bench, page, 50_000, small.get(i)),
                            ratio -> ratio <= 2);
        }
    }

    private static Figure figure(Bench bench, Page page, int jobs, double millis) {
        return bench.report().figure("%s, %,d jobs".formatted(page, jobs), List.of(millis), "ms", Double::doubleValue);
    }

    private static List<Double> times(Bench bench, int jobs) throws Exception {
        try (Turn turn = bench.begin(ROWCALL)) {
            Child application = turn.open(new Setup(List.of(), Map.of(), false));
            turn.sql().sql(FILL).param("jobs", jobs).update();
            turn.sql().sql("VACUUM ANALYZE").update();
            turn.start();
            return PAGES.stream().map(application::ask).toList();
        }
    }

    /** Lists one page 500 times, and answers with the median in milliseconds. */
    public record Page(String tenant, boolean onlyFailed) implements Command<Double> {
        @Override
        public Double run(Host host) {
            JobQuery all = JobQuery.all().tenant(tenant).limit(50);
            JobQuery query = onlyFailed ? all.states(JobState.FAILED) : all;
            Jobs jobs = host.bean(Jobs.class);
            double[] millis = new double[500];
            for (int i = 0; i < millis.length; i++) {
                long start = System.nanoTime();
                Checks.that(jobs.list(query).jobs().size() == 50, "the page is not full");
                millis[i] = (System.nanoTime() - start) / 1e6;
            }
            Arrays.sort(millis);
            return millis[millis.length / 2];
        }

        @Override
        public String toString() {
            return "50 %sjobs of a %s tenant".formatted(onlyFailed ? "failed " : "", tenant);
        }
    }
}
