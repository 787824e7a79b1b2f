package dev.rowcall.queue;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Applications on one database do not use one name by accident. */
class TwoApplicationsTest extends DatabaseTest {

    private AppBuilder named(String name, String... settings) {
        return app("spring.application.name=" + name).with(settings);
    }

    private AppBuilder mailing(String name, String... settings) {
        return named(name, settings).handler("mail", Integer.class, job -> job.result(name));
    }

    private static String[] nightly(String queue) {
        return new String[] {"rowcall.schedules.nightly.cron=0 0 29 2 *", "rowcall.schedules.nightly.queue=" + queue};
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theSecondIsRefusedWithBothNamesAndChangesNothing(boolean firstIsUp) {
        App first = mailing("shop", nightly("orders"))
                .with("rowcall.queues.mail.max-attempts=3")
                .start();
        if (!firstIsUp) {
            first.close();
        }

        String faults = mailing("billing", nightly("invoices"))
                .with("rowcall.queues.mail.max-attempts=7")
                .refusal();

        assertThat(faults.lines())
                .satisfiesExactly(
                        fault -> assertThat(fault)
                                .contains(
                                        "queue 'mail'", "'shop'", "'billing'", "rowcall.queues[mail].shared-with=shop"),
                        fault -> assertThat(fault)
                                .contains("'shop'", "'billing'", "rowcall.schedules[nightly].shared-with=shop"));
        assertThat(db.stored().queuesOfSchedules()).containsExactly("orders");
        assertThat(api().get("/queues/mail").text("/settings/maxAttempts")).isEqualTo("3");
        mailing("shop", nightly("orders")).start();
    }

    @Test
    void producersAndOtherNamesAreNoConflict() {
        mailing("shop").start();

        mailing("tool", "rowcall.worker.enabled=false", "rowcall.queues.mail.rate=50/s")
                .start();
        named("billing").handler("invoices", Integer.class, job -> {}).start();

        assertThat(app.awaitState(app.enqueue("mail", 1), JobState.SUCCEEDED).result(String.class))
                .isEqualTo("shop");
    }

    @Test
    void theyShareWhatOneOfThemSaysAndNoThirdDoes() {
        App first = mailing("shop", nightly("mail")).start();
        mailing("billing", nightly("mail"))
                .with("rowcall.queues[mail].shared-with=shop", "rowcall.schedules[nightly].shared-with=shop")
                .start();

        first.close();
        mailing("shop", nightly("mail")).start();

        assertThat(mailing("crm").refusal()).contains("'billing'", "'shop'");
    }

    @Test
    void aQueueMovesOnceItsOldApplicationRunsWithoutIt() {
        App old = mailing("shop", "rowcall.queues.mail.topics=orders").start();
        named("shop").start();
        assertThat(mailing("billing").refusal()).contains("'shop'");
        old.close();

        mailing("billing").start();

        assertThat(app.jobs().publish("orders", 1)).isEmpty();
        assertThat(mailing("shop").refusal()).contains("belongs to the application 'billing'");
    }

    @Test
    void aRenamedApplicationNamesItsOldSelfOnce() {
        mailing("shop", nightly("mail")).start().close();

        mailing("store", nightly("mail"))
                .with("rowcall.defaults.shared-with=shop")
                .start()
                .close();

        mailing("store", nightly("mail")).start();
        assertThat(mailing("shop").refusal()).contains("belongs to the application 'store'");
    }

    @Test
    void oneApplicationsDefaultsDeleteNoJobsThatAnothersKeep() {
        App shop = named("shop", "rowcall.defaults.keep-succeeded=30d", "rowcall.defaults.expire-after=none")
                .start();
        List<Long> ids = shop.enqueueNumbers("unnamed", 2);
        shop.close();
        db.aging().ageJobs(Duration.ofDays(1));

        Api billing = api(
                "spring.application.name=billing",
                "rowcall.defaults.keep-succeeded=2h",
                "rowcall.defaults.expire-after=1h");

        billing.completeAll("unnamed", billing.claim("unnamed", "{'max': 2}"), true)
                .is(200);
        assertThat(billing.get("/queues/unnamed").text("/settings/keepSucceeded"))
                .isEqualTo("30d");
        assertThat(ids).map(id -> app.job(id).state()).containsExactly(JobState.SUCCEEDED, JobState.SUCCEEDED);
        named("shop").start();
        eventually(() -> assertThat(billing.get("/queues/unnamed").text("/settings/expireAfter"))
                .isEqualTo("1h"));
    }

    @Test
    void withoutNamesThePackagesTellThemApart() {
        mailing("").start();
        mailing("named-later").start();
        db.fleet().moveProcessesToPackage("com.example.shop");

        assertThat(mailing("").refusal()).contains("'com.example.shop'", "'dev.rowcall.fixture'");
    }
}
