package dev.rowcall.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ConsoleSearchTest extends DatabaseTest {

    private static List<String> ids(ConsoleUser user) {
        return user.is(200).texts("tbody a[href*='/jobs/']");
    }

    @Test
    void aValueIsFoundHoweverItsJsonIsWrittenAndOnlyAsAWholeWord() {
        ConsoleUser user = api().app().console();
        List.of(
                        "\"Zo\\u00EB\"",
                        "\"zoë\"",
                        "\"a\\/b\"",
                        "\"x\\n4711\\u0000\"",
                        "[47110, 14711]",
                        "\"(.*) 100%\"",
                        "\"\\ud83d\\ude00\"",
                        "\"say \\\"hi\\\"\"")
                .forEach(json -> db.number("SELECT rowcall.enqueue('q', ?::json)", json));

        Map.of(
                        "\u200BZOË\u00A0",
                        "#2 #1",
                        "a/b",
                        "#3",
                        "4711",
                        "#4",
                        "(.*)",
                        "#6",
                        "100%",
                        "#6",
                        "\uD83D\uDE00",
                        "#7",
                        "\"hi\"",
                        "#8",
                        ".*x",
                        "",
                        "\\",
                        "#8 #7 #4 #3 #1")
                .forEach((text, found) -> assertThat(
                                String.join(" ", ids(user.open("/jobs").press("Filter", "text", text))))
                        .as(text)
                        .isEqualTo(found));
    }

    @Test
    void aSearchThatRunsOutOfTimeGoesOnWhereItStopped() {
        ConsoleUser user = api().app().console();
        app.jobs()
                .enqueueAll(IntStream.range(0, 20)
                        .mapToObj(n -> NewJob.of("q", n % 4 == 0 ? "other" : "wanted"))
                        .toList());
        db.delays().runOutOfTimeOften();

        List<String> found = new ArrayList<>(ids(user.open("/jobs?text=wanted")));
        while (!user.text("[rel=next]").isEmpty()) {
            found.addAll(ids(user.follow("Search older jobs")));
        }

        assertThat(found)
                .isEqualTo(IntStream.iterate(20, id -> id > 0, id -> id - 1)
                        .filter(id -> id % 4 != 1)
                        .mapToObj(id -> "#" + id)
                        .toList());
    }

    @Test
    void aCauseIsTheRootExceptionWithItsNumbersAndIdsMasked() {
        app("rowcall.defaults.max-attempts=1", NO_WORKER_LOG)
                .with(Api.ENABLED)
                .web()
                .handler("q", Integer.class, job -> {
                    Exception failure = job.payload() % 2 == 0
                            ? new ConnectException(
                                    "Refused by 10.0.0." + job.payload() + ":443 for " + new UUID(job.id(), -job.id()))
                            : new IOException("Order ord_" + job.payload() + "x costs "
                                    + (job.payload() > 3 ? "12.50" : "7") + "\n at the shop");
                    // The first two are not wrapped, and the last ones so deeply that their traces are cut.
                    for (int depth = 0; depth < job.payload() / 2 * 3; depth++) {
                        failure = new RuntimeException("wrapper ".repeat(50) + depth, failure);
                    }
                    throw failure;
                })
                .start();
        app.enqueueNumbers("q", 7);
        awaitJobs("state = 'failed'", 7);
        ConsoleUser user = app.console();

        assertThat(user.open("/failures").texts("td.wide, [data-label=jobs]"))
                .containsExactly(
                        "ConnectException Refused by # for #", "4", "IOException Order # costs # at the shop", "3");
        assertThat(ids(user.follow("IOException"))).containsExactly("#6", "#4", "#2");
        assertThat(ids(user.press("Filter", "text", "3"))).containsExactly("#4");
        assertThat(ids(user.open("/jobs?error=connectexc"))).containsExactly("#7", "#5", "#3", "#1");
    }

    @Test
    void theCauseOfTheLatestFailuresIsListedHoweverManyOthersThereAre() {
        Api api = api();
        app.enqueueNumbers("q", 101);
        List<JsonNode> jobs = api.claim("q", "{'max': 101, 'visibility': '1h'}");
        jobs.forEach(job -> api.show(
                job,
                "fail",
                "'permanent': true",
                "'error': '" + "x".repeat(job.get("id").intValue()) + "'"));

        assertThat(app.console().open("/failures").texts(".message"))
                .containsAll(
                        IntStream.rangeClosed(52, 101).mapToObj("x"::repeat).toList())
                .hasSizeLessThanOrEqualTo(100);
    }
}
