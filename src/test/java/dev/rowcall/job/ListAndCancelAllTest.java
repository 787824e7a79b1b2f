package dev.rowcall.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.rowcall.JobInfo;
import dev.rowcall.JobQuery;
import dev.rowcall.JobState;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ListAndCancelAllTest extends DatabaseTest {
    private static final JobQuery ACME = JobQuery.all().tenant("acme");

    private List<Integer> payloads(JobQuery query) {
        return app.jobs().list(query).jobs().stream()
                .map(job -> job.payload(Integer.class))
                .toList();
    }

    /** Of acme's jobs, 1 has succeeded, 2 has failed, 3 is scheduled, and 4 is ready on another queue. */
    private void startWithJobsOfTwoTenants() {
        app(NO_WORKER_LOG)
                .with(Api.ENABLED)
                .web()
                .testKit()
                .handler("q", Integer.class, job -> {
                    if (job.payload() % 10 == 2) {
                        throw new PermanentFailure("no");
                    }
                })
                .start();
        for (String tenant : List.of("acme", "other")) {
            int base = tenant.equals("acme") ? 0 : 10;
            app.jobs()
                    .enqueueAll(Stream.of(
                                    NewJob.of("q", base + 1),
                                    NewJob.of("q", base + 2).header("k", "v"),
                                    NewJob.of("q", base + 3).delay(Duration.ofDays(1)),
                                    NewJob.of("r", base + 4).header("k", "v"))
                            .map(job -> job.tenant(tenant))
                            .toList());
        }
        app.tester().drain();
    }

    @Test
    void eachFilterNarrowsTheListWithAndWithoutATenant() {
        startWithJobsOfTwoTenants();
        JobQuery all = JobQuery.all();

        assertThat(payloads(all)).containsExactly(14, 13, 12, 11, 4, 3, 2, 1);
        assertThat(payloads(all.queue("r"))).containsExactly(14, 4);
        assertThat(payloads(all.states(JobState.FAILED))).containsExactly(12, 2);
        assertThat(payloads(ACME)).containsExactly(4, 3, 2, 1);
        assertThat(payloads(ACME.queue("q"))).containsExactly(3, 2, 1);
        assertThat(payloads(ACME.states(JobState.SCHEDULED, JobState.SUCCEEDED)))
                .containsExactly(3, 1);
        assertThat(payloads(ACME.errorType(PermanentFailure.class.getName()))).containsExactly(2);
        assertThat(payloads(ACME.header("k", "v"))).containsExactly(4, 2);
        assertThat(payloads(all.tenant("acm"))).isEmpty();
    }

    @Test
    void httpAndTheConsoleFilterByTenantAndABulkRetryKeepsToIt() {
        startWithJobsOfTwoTenants();

        assertThat(new Api(app).get("/jobs?tenant=acme&queue=q").jobs())
                .extracting(job -> job.get("payload").intValue())
                .containsExactly(3, 2, 1);
        app.console()
                .open("/jobs?state=failed&tenant=acme")
                .press("Retry all that match\u2026")
                .press("Retry 1 job");

        assertThat(payloads(JobQuery.all().states(JobState.FAILED))).containsExactly(12);
    }

    @Test
    void aPageThatAControllerReturnsHasEachJobsFactsAndNoPayload() {
        startWithJobsOfTwoTenants();

        JsonNode job = JsonMapper.shared()
                .valueToTree(app.jobs().list(ACME.states(JobState.FAILED).cursor("")))
                .at("/jobs/0");

        assertThat(Stream.of("/queue", "/state", "/tenant", "/errors/0/message")
                        .map(field -> job.at(field).asString()))
                .containsExactly("q", "FAILED", "acme", "no");
        assertThat(job.propertyNames())
                .containsExactlyInAnyOrderElementsOf(Stream.of(JobInfo.class.getMethods())
                        .filter(method -> method.getParameterCount() == 0)
                        .map(Method::getName)
                        .toList());
    }

    @Test
    void pagesHoldEveryJobOnceAndAreFullHoweverFewJobsMatch() {
        app().start();
        app.jobs()
                .enqueueAll(IntStream.range(0, 1000)
                        .mapToObj(n -> NewJob.of("q", n).tenant("acme").header("rare", String.valueOf(n % 100 == 0)))
                        .toList());

        for (JobQuery query : List.of(ACME, JobQuery.all())) {
            List<List<Integer>> pages = new ArrayList<>();
            String next = null;
            do {
                JobQuery page = query.header("rare", "true").limit(4).cursor(next);
                pages.add(payloads(page));
                next = app.jobs().list(page).next().orElse(null);
            } while (next != null);

            assertThat(pages)
                    .containsExactly(List.of(900, 800, 700, 600), List.of(500, 400, 300, 200), List.of(100, 0));
        }
    }

    @Test
    void cancelAllTakesOnlyWhatMatchesAndWhatCanBeCancelled() {
        startWithJobsOfTwoTenants();

        assertThat(app.jobs().cancelAll(ACME.states(JobState.SUCCEEDED))).isZero();
        assertThat(app.jobs().cancelAll(ACME.states(JobState.SCHEDULED))).isOne();
        assertThat(app.jobs().cancelAll(ACME)).isEqualTo(2);
        assertThat(app.jobs().cancelAll(ACME)).isZero();

        assertThat(payloads(JobQuery.all().states(JobState.CANCELLED))).containsExactly(4, 3, 2);
    }

    @Test
    void cancelAllInterruptsRunningJobsAndReleasesNoneOfALongGroup() {
        app().handler("q", Integer.class, job -> gate.pass()).start();
        app.jobs()
                .enqueueAll(IntStream.range(0, 1200)
                        .mapToObj(n -> NewJob.of("q", n).group("g"))
                        .toList());
        gate.awaitArrivals(1);

        assertThat(app.jobs().cancelAll(JobQuery.all().queue("q"))).isEqualTo(1200);

        gate.awaitInterrupts(1);
        assertThat(gate.arrived()).isOne();
    }

    @Test
    void aHandlerThatCancelsAllOfItsTenantSparesItsOwnJob() {
        app().transactional(
                        "offboarding",
                        Integer.class,
                        job -> job.result(app.jobs().cancelAll(ACME)))
                .start();
        app.jobs().enqueue(NewJob.of("q", 1).tenant("acme"));

        long id = app.jobs().enqueue(NewJob.of("offboarding", 2).tenant("acme")).id();

        assertThat(app.awaitState(id, JobState.SUCCEEDED).result(Long.class)).isOne();
        assertThat(payloads(ACME.states(JobState.CANCELLED))).containsExactly(1);
    }

    @Test
    void aHandlerThatCancelsItsOwnJobInItsTransactionSpendsItsAttempts() {
        app("rowcall.queues.q.max-attempts=2", "rowcall.queues.q.backoff=1ms")
                .transactional("q", Integer.class, job -> app.jobs().cancel(job.id()))
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.FAILED).errors())
                .hasSize(2)
                .allMatch(error -> error.message().contains("was cancelled"));
    }

    @Test
    void callsOfOnFailureAreCancelledOnlyIfTheirQueueIsNamed() {
        app(NO_WORKER_LOG)
                .testKit()
                .hooked(
                        "q",
                        Integer.class,
                        job -> {
                            throw new PermanentFailure("no");
                        },
                        job -> {
                            throw new IllegalStateException("later");
                        })
                .start();
        app.jobs().enqueue(NewJob.of("q", 1).tenant("acme"));
        app.tester().drain();

        assertThat(app.jobs().cancelAll(ACME)).isOne();
        assertThat(db.texts("SELECT queue FROM rowcall.jobs WHERE state = 'scheduled'"))
                .containsExactly("q.on-failure");
        assertThat(app.jobs().cancelAll(ACME.queue("q.on-failure"))).isOne();
    }

    @Test
    void bothJoinTheCallersTransactionAndLeaveItsSettingsAlone() {
        app().start().jobs().enqueue(NewJob.of("q", 1).tenant("acme"));

        app.inTransaction(transaction -> {
            app.jdbc().execute("SET LOCAL enable_bitmapscan = off");
            app.jobs().enqueue(NewJob.of("new", 2).tenant("acme"));
            assertThat(payloads(JobQuery.all())).containsExactly(2, 1);
            assertThat(app.jobs().cancelAll(ACME)).isEqualTo(2);
            assertThat(app.jdbc()
                            .queryForObject(
                                    "SELECT current_setting('enable_seqscan') || current_setting('enable_bitmapscan')",
                                    String.class))
                    .isEqualTo("onoff");
            transaction.setRollbackOnly();
        });

        assertThat(db.texts("SELECT state FROM rowcall.jobs")).containsExactly("ready");
    }

    @Test
    void aQueryThatCouldTakeEveryJobOrIsInvalidIsRefusedAndTheTransactionGoesOn() {
        Jobs jobs = app().start().jobs();

        app.inTransaction(transaction -> {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> jobs.cancelAll(JobQuery.all()))
                    .withMessageContaining("no filter");
            for (JobQuery page : List.of(ACME.limit(100), ACME.cursor("9"))) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> jobs.cancelAll(page))
                        .withMessageContaining("a limit or a cursor");
            }
            assertThatIllegalArgumentException().isThrownBy(() -> jobs.cancelAll(null));
            assertThatIllegalArgumentException().isThrownBy(() -> JobQuery.all().tenant(null));
            assertThatIllegalArgumentException().isThrownBy(() -> JobQuery.all().states());
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> jobs.cancelAll(JobQuery.all().tenant("")));
            assertThatIllegalArgumentException().isThrownBy(() -> jobs.list(ACME.limit(0)));
            assertThatIllegalArgumentException().isThrownBy(() -> jobs.list(ACME.cursor("x")));
            app.enqueue("q", 1);
        });

        assertThat(db.jobs("state = 'ready'")).isOne();
    }
}
