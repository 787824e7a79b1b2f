package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.bench.contender.HttpConsumers;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The time that each page of the console takes with 5 million jobs stored, and with 50,000. */
public final class ConsolePages implements Scenario {
    private static final List<String> PAGES = List.of(
            "/",
            "/queues/q1",
            "/jobs",
            "/jobs?queue=q1",
            "/jobs?state=failed",
            "/jobs?state=scheduled",
            "/jobs?header=customer:3",
            "/jobs/100",
            "/failures",
            "/workers");

    /** These read thousands of jobs. Between the other pages, they would leave fewer requests to share each count of the depths. */
    private static final List<String> SEARCHES = List.of("/find?q=k1000", "/jobs?text=3", "/jobs?error=broke");

    /** Of each hundred jobs, on three queues, one has failed with one of seven causes, and three wait. */
    private static final String FILL = """
            WITH made AS (
                SELECT n AS id, 'q' || n % 3 AS queue, json_build_object('n', n) AS payload, jsonb_build_object('customer', (n % 11)::text) AS headers,
                    CASE WHEN n % 100 = 0 THEN 'Error' || n % 7 END AS cause, n % 100 > 96 AS waits
                FROM generate_series(1, :jobs) n
            ), waiting AS (
                INSERT INTO rowcall.job (id, queue, payload, payload_bytes, lane, headers, run_at)
                SELECT id, queue, payload, 12, 4, headers, now() + id % 2 * interval '1 day' FROM made WHERE waits
            )
            INSERT INTO rowcall.finished_job (id, queue, state, priority, attempts, run_at, created_at, payload, headers, key, cause, errors)
            SELECT id, queue, CASE WHEN cause IS NULL THEN 'succeeded' ELSE 'failed' END, 4, 1, now(), now(), payload, headers,
                CASE WHEN id % 10 = 0 THEN 'k' || id END, cause,
                CASE WHEN cause IS NOT NULL THEN jsonb_build_array(jsonb_build_object('attempt', 1, 'at', now(), 'type', cause, 'message', 'It broke')) END
            FROM made WHERE NOT waits
            """;

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @Override
    public String name() {
        return "console";
    }

    @Override
    public void run(Bench bench) throws Exception {
        int many = bench.size(5_000_000, 20_000);
        bench.warmUp(name(), List.of(many / 100), jobs -> times(jobs, 300, bench));
        Map<String, Double> small = bench.turn("once", many / 100, jobs -> times(jobs, bench.size(100, 2), bench));
        Map<String, Double> large = bench.turn("once", many, jobs -> times(jobs, bench.size(100, 2), bench));
        for (String page : large.keySet()) {
            bench.report()
                    .ratio(
                            "`%s`: at most 2× its time with a hundredth of the jobs".formatted(page),
                            bench.report()
                                    .figure(
                                            "%s, %,d jobs".formatted(page, many),
                                            List.of(large.get(page)),
                                            "ms",
                                            Double::doubleValue),
                            bench.report()
                                    .figure(
                                            "%s, %,d jobs".formatted(page, many / 100),
                                            List.of(small.get(page)),
                                            "ms",
                                            Double::doubleValue),
                            ratio -> ratio <= 2);
        }
    }

    /** The mean and not the median, so that the counts that requests share are paid for. */
    private Map<String, Double> times(int jobs, int rounds, Bench bench) throws Exception {
        try (Turn turn = bench.begin(ROWCALL)) {
            Child server = turn.open(Setup.SERVER.with("rowcall.http.keys.bench.scopes", "read,admin"));
            turn.sql().sql(FILL).param("jobs", jobs).update();
            turn.sql().sql("VACUUM ANALYZE").update();
            turn.start();
            String root = "http://127.0.0.1:" + server.ask(new OverHttp.Port()) + "/rowcall/console";
            Map<String, Double> millis = new LinkedHashMap<>();
            // The first rounds fill the caches, and are not counted.
            for (List<String> pages : List.of(PAGES, SEARCHES)) {
                for (int round = -rounds / 5; round < rounds; round++) {
                    for (String page : pages) {
                        millis.merge(page, time(root + page) * (round < 0 ? 0 : 1) / rounds, Double::sum);
                    }
                }
            }
            return millis;
        }
    }

    private double time(String url) throws Exception {
        long start = System.nanoTime();
        int status = client.send(
                        HttpRequest.newBuilder(URI.create(url))
                                .header("Authorization", "Bearer " + HttpConsumers.SECRET)
                                .build(),
                        HttpResponse.BodyHandlers.discarding())
                .statusCode();
        Checks.that(status < 400, "%s answered %d", url, status);
        return (System.nanoTime() - start) / 1e6;
    }
}
