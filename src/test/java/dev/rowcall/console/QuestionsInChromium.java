package dev.rowcall.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Enqueued;
import dev.rowcall.NewJob;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

/** The questions that an on-call engineer brings to the console. */
class QuestionsInChromium extends ChromiumTest {

    private static final String IDS = "tbody a[href*='/jobs/']";

    @Test
    void whatHappenedToAnOrder() {
        signIn(app().web());
        app.enqueue("payments", Map.of("order", 4711));
        app.jobs().enqueue(NewJob.of("mails", 1).header("order", "4711").tenant("acme"));
        app.enqueue("payments", Map.of("order", 47110));
        db.seeding().addReadyJobs("noise", 15_000);
        app.jobs().enqueue(NewJob.of("shipping", 1).group("order-4711"));
        failNext("mails", "Mailbox full");

        BROWSER.findElement(By.tagName("body")).sendKeys("/");
        leavePage(() -> BROWSER.switchTo().activeElement().sendKeys("4711", Keys.ENTER));
        assertThat(texts(IDS)).startsWith("#4711").endsWith("#15004");
        assertThat(text("#reach")).contains("has gone back to job #", "UTC");
        click("Search older jobs");
        assertThat(texts(IDS)).containsExactly("#2", "#1");

        type("tenant", "acme");
        type("error", "BOX FU");
        click("Filter");
        assertThat(texts(IDS)).containsExactly("#2");
    }

    @Test
    void whatIsFailing() {
        signIn(app().web());
        app.enqueueNumbers("q", 9);
        for (int order = 1001; order <= 1003; order++) {
            failNext("q", "card declined for order " + order);
            failNext("q", "mailbox full: " + List.of("ada", "zoë", "l.t").get(order % 3) + "@example.com");
            failNext("q", "connection refused by 10.0.0." + order % 7 + ":5432");
        }
        open("/failures");
        assertThat(texts(".message"))
                .containsExactlyInAnyOrder("card declined for order #", "mailbox full: #", "connection refused by #");

        leavePage(() -> BROWSER.findElement(By.xpath("//tr[contains(., 'card declined')]//button[. = 'Cancel all…']"))
                .click());
        assertThat(text("li")).contains("The cause is consumer: card declined for order #");
        click("Cancel 3 jobs");

        assertThat(db.jobs("state = 'cancelled' AND last_error LIKE '%card%'")).isEqualTo(3);
        assertThat(db.jobs("state = 'failed'")).isEqualTo(6);
    }

    @Test
    void whyIsItNotRunningAndWhatDoIDo() {
        signIn(app("rowcall.queues.steps.global-concurrency=1").web());
        app.enqueue("steps", 1);
        app.jobs().enqueue(NewJob.of("steps", 2).after(1).group("g"));
        app.jobs().enqueue(NewJob.of("steps", 3).group("g"));
        app.jobs().enqueue(NewJob.of("steps", 4).after(3));
        failNext("steps", "card declined");
        app.queues().pause("steps");

        open("/jobs/4");
        assertThat(text("#waits"))
                .contains(
                        "Job #3 on steps is blocked",
                        "At the root, job #1 on steps has failed",
                        "card declined",
                        "Its queue is paused");
        type("due", "now");
        click("Reschedule");
        assertThat(text(".notice")).contains("but it is blocked");
        click("Retry #1");
        click("Resume steps");
        assertThat(text("#waits"))
                .contains("At the root, job #1 on steps is ready")
                .doesNotContain("paused");

        api.claim("steps", "{'wait': 30}");
        open("/jobs/" + app.enqueue("steps", 5));
        assertThat(text("#waits")).contains("Its queue is at its limit, 1 running at once");
        click("See running jobs");
        assertThat(texts(IDS)).containsExactly("#1");
    }

    @Test
    void whichStepFailed() {
        signIn(app().web());
        long start = app.enqueue("start", 0);
        List<Long> steps = app
                .jobs()
                .enqueueAll(Collections.nCopies(50, NewJob.of("steps", 0).after(start)))
                .stream()
                .map(Enqueued::id)
                .toList();
        long end = app.jobs().enqueue(NewJob.of("end", 0).after(steps)).id();
        api.completeAll("start", api.claim("start", ""), true);
        JsonNode failing = api.claim("steps", "{'min': 50, 'max': 50, 'wait': 30, 'visibility': '1h'}")
                .get(25);
        api.show(failing, "fail", "'permanent': true");

        for (long id : List.of(start, steps.get(49), end)) {
            open("/jobs/" + id);
            assertThat(texts(".workflow a")).first().isEqualTo("steps #" + failing.get("id") + " failed");
            assertThat(texts("#workflow .button"))
                    .containsExactly("1 failed", "1 blocked", "49 running", "1 succeeded");
        }
        click("49 running");
        assertThat(texts(IDS)).hasSize(49);
    }
}
