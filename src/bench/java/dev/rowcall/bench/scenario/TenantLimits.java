package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.contender.WaitingHandler;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;

/** Two processes work the jobs of 10,000 tenants, with a limit of 3 for each and with none. A fourth fails the run. */
public final class TenantLimits implements Scenario {

    private static final int JOBS_FOR_EACH = 4;

    /** Among so many tenants, none would reach its limit. So the first five have a hundred more jobs at a high priority. */
    private static final String LOAD = """
            INSERT INTO rowcall.job (queue, payload, payload_bytes, run_at, lane, tenant)
            SELECT 'bench', json_build_object('n', n, 'due', 0), 20, now(),
                CASE WHEN n <= 500 THEN 19 ELSE 14 END, 't' || n % CASE WHEN n <= 500 THEN 5 ELSE :tenants END
            FROM generate_series(1, :jobs) n
            """;

    private static final String MOST_RUNNING = """
            SELECT max(running) FROM (
                SELECT sum(change) OVER (PARTITION BY tenant ORDER BY at, change) AS running
                FROM rowcall.jobs CROSS JOIN LATERAL (VALUES (started_at, 1), (finished_at, -1)) AS event (at, change)) counted
            """;

    @Override
    public String name() {
        return "tenant-limits";
    }

    @Override
    public void run(Bench bench) throws Exception {
        Map<String, Figure> rates = bench.report()
                .figures(
                        bench.inTurns(name(), List.of("3", "none"), limit -> drain(bench, limit)),
                        "jobs/s",
                        Drained::rate);
        bench.report()
                .ratio(
                        "20 ms jobs: never a fourth, and 70% of the rate without limits",
                        rates.get("3"), rates.get("none"), ratio -> ratio >= 0.7);
    }

    private static Drained drain(Bench bench, String limit) throws InterruptedException {
        int tenants = bench.size(10_000, 100);
        int jobs = JOBS_FOR_EACH * tenants + 500;
        try (Turn turn = bench.begin(ROWCALL)) {
            Setup setup = WaitingHandler.setup(20)
                    .with("rowcall.defaults.concurrency", 32)
                    .with("rowcall.defaults.tenant-concurrency", limit);
            turn.open(setup);
            turn.open(setup);
            turn.sql().sql(LOAD).param("tenants", tenants).param("jobs", jobs).update();
            turn.sql().sql("VACUUM ANALYZE rowcall.job").update();
            turn.start();
            Drained drained = turn.await(jobs);
            long most = turn.count(MOST_RUNNING);
            Checks.that(
                    limit.equals("none") ? most > 3 : most == 3,
                    "with the limit %s, a tenant ran %d jobs at once",
                    limit,
                    most);
            return drained;
        }
    }
}
