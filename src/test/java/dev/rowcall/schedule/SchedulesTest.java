package dev.rowcall.schedule;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class SchedulesTest extends DatabaseTest {
    private static final String[] EVERY_SECOND = {
        NO_POLLING,
        "rowcall.schedules.beat.cron=* * * * * *",
        "rowcall.schedules.beat.queue=q",
        "rowcall.schedules.beat.payload={\"n\": 1.0}"
    };

    private List<Instant> ticks() {
        return db.texts("SELECT headers ->> 'rowcall-tick' FROM rowcall.jobs WHERE queue = 'q' ORDER BY id").stream()
                .map(Instant::parse)
                .toList();
    }

    private void awaitMoreTicks(int count) {
        int enough = ticks().size() + count;
        eventually(() -> assertThat(ticks()).hasSizeGreaterThanOrEqualTo(enough));
    }

    @Test
    void aRollingDeploymentNeitherDoublesNorDropsATickAndARemovedScheduleStops() {
        Api api = api();
        App first = app(EVERY_SECOND).start();
        awaitMoreTicks(1);
        // The first may stand for several that passed during the start.
        int settled = ticks().size();
        App second = app(EVERY_SECOND)
                .with("rowcall.schedules.added.cron=@yearly", "rowcall.schedules.added.queue=other")
                .start();
        awaitMoreTicks(2);
        first.close();
        awaitMoreTicks(2);
        api.start("DELETE", "/schedules/beat", "").join().is(409);

        app("rowcall.schedules.added.cron=@yearly", "rowcall.schedules.added.queue=other")
                .start();
        second.close();

        Instant removed = db.now();
        List<Instant> ticks = ticks().stream().skip(settled).toList();
        assertThat(ticks)
                .isEqualTo(Stream.iterate(ticks.get(0), tick -> tick.plusSeconds(1))
                        .limit(ticks.size())
                        .toList());
        assertThat(db.jobs("created_at < (headers ->> 'rowcall-tick')::timestamptz OR payload::text <> '{\"n\": 1.0}'"))
                .isZero();
        db.letPass(Duration.ofSeconds(2));
        assertThat(ticks()).noneMatch(removed::isBefore);
        assertThat(api.get("/schedules").json().findValuesAsString("name")).containsExactly("added");
    }

    @Test
    void ticksMissedInDowntimeMakeOneJob() {
        String[] hourly = {"rowcall.schedules.beat.cron=0 * * * *", "rowcall.schedules.beat.queue=q"};
        app(hourly).start().close();
        db.losses().deleteJobs();
        db.aging().missTicksSince(Instant.parse("2020-01-01T00:00:00Z"));

        app(hourly).start();

        eventually(() -> assertThat(db.stored().schedulesWithAFutureTick()).isOne());
        assertThat(ticks())
                .filteredOn(tick -> tick.isBefore(db.now().minusSeconds(120)))
                .containsExactly(Instant.parse("2020-01-01T00:00:00Z"));
    }

    @Test
    void overHttpAScheduleShowsItsNextTicksRunsAndIsDeleted() {
        Api api = api(NO_POLLING);
        JsonNode nightly = api.start(
                        "PUT", "/schedules/s", "{'cron': '30 2 * * *', 'zone': 'Asia/Kolkata', 'queue': 'other'}")
                .join()
                .is(200)
                .json();
        assertThat(nightly.get("nextTicks"))
                .hasSize(5)
                .allMatch(tick -> tick.asString().endsWith("T21:00:00Z"));

        api.start("PUT", "/schedules/s", "{'cron': '* * * * * *', 'queue': 'q', 'payload': [1]}")
                .join()
                .is(200);

        assertThat(api.claim("q", "{'wait': 30}")
                        .get(0)
                        .at("/headers/rowcall-schedule")
                        .asString())
                .isEqualTo("s");
        assertThat(api.get("/schedules/s").text("/lastTick")).isNotEmpty();
        api.start("DELETE", "/schedules/s", "").join().is(204);
        api.get("/schedules/s").is(404);
    }

    @Test
    void aListingPagesByName() {
        Api api = api();
        IntStream.range(10, 35)
                .forEach(n -> api.start("PUT", "/schedules/s" + n, "{'cron': '0 0 29 2 *', 'queue': 'q'}")
                        .join());

        Http.Answer first = api.get("/schedules");

        assertThat(first.json().get("schedules")).hasSize(20);
        assertThat(api.get("/schedules?cursor=" + first.text("/next")).json().findValuesAsString("name"))
                .containsExactly("s30", "s31", "s32", "s33", "s34");
    }

    @Test
    void aBadScheduleIsRefusedByName() {
        assertThat(app(
                                "rowcall.schedules.a.cron=daily",
                                "rowcall.schedules.a.zone=Berlin",
                                "rowcall.schedules.a.payload=hello",
                                "rowcall.schedules.b.payload.kind=x",
                                "rowcall.schedules.c.queue=a b")
                        .refusal())
                .contains(
                        "schedules.a.cron is 'daily'",
                        "schedules.a.zone is 'Berlin'",
                        "schedules.a.queue is missing",
                        "schedules.a.payload is not JSON",
                        "schedules.c.cron is missing",
                        "schedules.c.queue is 'a b'",
                        "Write the payload as JSON in quotes");
        assertThat(api().start("PUT", "/schedules/s", "{'cron': '0 9 1 * MON', 'queue': 'q'}")
                        .join()
                        .is(400)
                        .text("/field"))
                .isEqualTo("cron");
    }
}
