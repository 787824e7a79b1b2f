package dev.rowcall.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Turkish has a dotless i, and Egyptian Arabic its own digits. */
class DefaultLocaleTest extends DatabaseTest {

    private final Locale before = Locale.getDefault();

    @AfterEach
    void restoreTheLocale() {
        Locale.setDefault(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tr-TR", "ar-EG"})
    void nothingThatIsStoredParsedOrSentFollowsIt(String locale) {
        Locale.setDefault(Locale.forLanguageTag(locale));
        Api api = new Api(app(
                        "rowcall.queues.q.on-group-failure=CONTINUE",
                        "rowcall.queues.q.timeout=5 MIN",
                        "rowcall.schedules.s.cron=0 9 * * fri",
                        "rowcall.schedules.s.queue=ticks")
                .with(Api.ENABLED)
                .web()
                .transactional("q", Integer.class, job -> gate.pass())
                .start());
        long id = app.enqueue("q", 1);
        gate.awaitArrivals(1);

        assertThat(api.get("/jobs?state=RUNNING").text("/jobs/0/state")).isEqualTo("running");
        assertThat(api.post("/jobs/" + id + "/retry", "").is(409).text("/detail"))
                .startsWith("Job 1 is running.");
        assertThat(api.get("/queues/q").text("/settings/timeout")).isEqualTo("5m");
        assertThat(api.get("/schedules/s").text("/nextTicks/0")).endsWith("T09:00:00Z");
        gate.open();
        app.awaitState(id, JobState.SUCCEEDED);

        app.enqueue("leased", 1);
        api.show(api.claim("leased", "").get(0), "fail", "'permanent': true");
        assertThat(db.stored().timesOfFirstErrors()).singleElement().asString().endsWith("Z");
    }
}
