package dev.rowcall.ordering;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TenantsTest extends DatabaseTest {
    private static Stream<NewJob> jobs(String tenant, int count) {
        return IntStream.range(0, count)
                .mapToObj(n -> NewJob.of("q", tenant + n))
                .map(job -> tenant.equals("-") ? job : job.tenant(tenant));
    }

    private void enqueue(List<Stream<NewJob>> jobs) {
        app.jobs().enqueueAll(jobs.stream().flatMap(some -> some).toList());
    }

    private static String claim(Api api, int max) {
        return api.claim("q", "{'max': " + max + '}').stream()
                .map(job -> job.get("payload").asString())
                .collect(Collectors.joining(" "));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 20})
    void withinAPriorityTenantsTakeTurnsAndJobsWithNoneCountAsOneMore(int max) {
        Api api = api();
        enqueue(List.of(
                jobs("a", 5),
                jobs("-", 2),
                jobs("c", 1),
                jobs("b", 3),
                jobs("low", 1).map(job -> job.priority(0)),
                jobs("z", 1).map(job -> job.priority(9))));

        String order = Stream.generate(() -> claim(api, max))
                .takeWhile(got -> !got.isEmpty())
                .collect(Collectors.joining(" "));

        assertThat(order).isEqualTo("z0 a0 b0 c0 -0 a1 b1 -1 a2 b2 a3 a4 low0");
    }

    @Test
    void aDelayedOrRetriedJobTakesItsTurnWhenItIsDue() {
        Api api = api();
        enqueue(List.of(
                jobs("big", 50), jobs("late", 1).map(job -> job.delay(Duration.ofHours(1))), jobs("retried", 1)));
        api.show(api.claim("q", "{'max': 2}").get(1), "fail", "'retryIn': '1h'");
        assertThat(claim(api, 2)).isEqualTo("big1 big2");

        db.aging().endDelaysOf("late", "retried");

        eventually(() -> assertThat(claim(api, 3)).startsWith("late0 retried0 big"));
    }

    @Test
    void aQuietTenantIsFoundWithoutReadingABacklogOrTenantsWithNothingDue() {
        app().start().close();
        db.seeding().addTenantBacklog("q", "big", 60_000);
        db.seeding().addIdleTenants("q", 30_000);
        db.execute("""
                SELECT rowcall.enqueue('q', '"quiet"', tenant => 'quiet'), rowcall.enqueue('q', '"plain"')
                """);
        List<String> ran = new CopyOnWriteArrayList<>();

        app("rowcall.defaults.concurrency=3")
                .handler("q", String.class, job -> {
                    ran.add(job.payload());
                    gate.pass();
                })
                .start();

        gate.awaitArrivals(3);
        assertThat(ran).containsExactlyInAnyOrder("big", "quiet", "plain");
        app.close();
        assertThat(db.probes().jobIndexEntriesRead()).isLessThan(1000);
    }

    @Test
    void twoReplicasRunEveryTenantsJobsOnce() {
        Set<Long> ran = ConcurrentHashMap.newKeySet();
        for (int replica = 0; replica < 2; replica++) {
            app(NO_POLLING)
                    .handler(
                            "q",
                            String.class,
                            job -> assertThat(ran.add(job.id())).isTrue())
                    .start();
        }

        enqueue(IntStream.range(0, 60)
                .mapToObj(n -> jobs(n == 0 ? "-" : "t" + n, 1 + 3 * n))
                .toList());

        awaitJobs("state = 'succeeded' AND attempts = 1", 5370);
    }
}
