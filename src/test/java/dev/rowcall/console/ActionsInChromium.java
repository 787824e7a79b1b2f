package dev.rowcall.console;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.NewJob;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.ElementClickInterceptedException;
import org.openqa.selenium.interactions.Actions;

class ActionsInChromium extends ChromiumTest {

    @Test
    void aConfirmationBindsAndCountsDependants() {
        signIn(app().web());
        app.enqueueNumbers("q", 3);
        open("/queues/q");
        tick("state", "ready");
        click("Purge…");
        assertThat(text("li")).contains("It deletes 3 ready jobs.");
        app.enqueueNumbers("q", 500);
        click("Purge");
        assertThat(text(".notice, h1")).startsWith("Deleted 3 jobs of q. q");
        assertThat(db.jobs("true")).isEqualTo(500);

        List<Long> ids = app.enqueueNumbers("five", 5);
        ids.subList(0, 2).forEach(id -> failNext("five", "early"));
        open("/jobs?queue=five");
        BROWSER.findElement(By.id("all")).click();
        click("Retry selected");
        ids.subList(2, 5).forEach(id -> failNext("five", "late"));
        click("Retry 2 jobs");
        assertThat(db.jobs("state = 'failed'")).isEqualTo(3);

        app.jobs().enqueueAll(Collections.nCopies(30, NewJob.of("children", 0).after(ids.get(0))));
        open("/jobs/" + ids.get(0));
        click("Cancel…");
        assertThat(text("h1")).isEqualTo("Cancel 1 job and 30 dependants?");
        click("Cancel 31 jobs");
        awaitJobs("state = 'cancelled'", 31);
    }

    @Test
    void aDoubleClickActsOnceEvenWithoutScripts() {
        Semaphore posts = new Semaphore(0);
        CyclicBarrier bothClicks = new CyclicBarrier(2);
        Filter holdsTheFirstClick = (request, response, chain) -> {
            if (((HttpServletRequest) request).getRequestURI().matches(".*/(run|retry|q/jobs)")) {
                posts.release();
                assertThatCode(() -> bothClicks.await(30, TimeUnit.SECONDS)).doesNotThrowAnyException();
            }
            chain.doFilter(request, response);
        };
        signIn(app("rowcall.schedules.leap.cron=0 0 29 2 *", "rowcall.schedules.leap.queue=q")
                .web()
                .bean(Filter.class, holdsTheFirstClick));
        allowScripts(false);

        assertThat(doubleClick("/schedules", "Run now")).startsWith("Made job 1.");
        assertThat(doubleClick("/queues/q", "Send")).isEqualTo("Sent job 2.");
        failNext("q", "it broke");
        assertThat(doubleClick("/jobs/1", "Retry")).isEqualTo("Retried 1 job.");

        assertThat(posts.availablePermits()).isEqualTo(6);
        assertThat(db.jobs("true")).isEqualTo(2);
    }

    @Test
    void aSecondClickThatLandsOnTheNextPageDoesNothingThere() {
        signIn(app().web());
        app.enqueue("q", 1);
        allowScripts(false);
        open("/queues/q");
        BROWSER.executeCdpCommand("Animation.setPlaybackRate", Map.of("playbackRate", 0));

        labelled("Pause").click();

        awaitText(".notice", "Paused q");
        assertThatThrownBy(labelled("Resume")::click).isInstanceOf(ElementClickInterceptedException.class);
        BROWSER.executeCdpCommand("Animation.setPlaybackRate", Map.of("playbackRate", 1));
        click("Resume");
        assertThat(text(".notice")).isEqualTo("Resumed q.");
    }

    private String doubleClick(String page, String button) {
        open(page);
        BROWSER.executeScript("arguments[0].scrollIntoView({block: 'center'})", labelled(button));
        new Actions(BROWSER).click(labelled(button)).pause(300).click().perform();
        eventually(() -> assertThat(text(".notice")).isNotEmpty());
        return text(".notice");
    }

    @Test
    void nothingMovesUnderThePointerAndAFormsErrorDoesNotStopTheRefresh() {
        signIn(app().web());
        app.enqueueNumbers("q", 4);
        failNext("q", "mailbox full");
        open("/failures");
        new Actions(BROWSER).moveToElement(labelled("Cancel all…")).perform();
        open("/failures");

        failNext("q", "card declined");
        failNext("q", "card declined");
        awaitText("#steadied:not([hidden])", "Move the pointer");
        assertThat(text("tbody tr:first-child")).contains("mailbox full");
        new Actions(BROWSER)
                .moveToElement(BROWSER.findElement(By.tagName("h1")))
                .perform();
        awaitText("tbody tr:first-child", "card declined");

        open("/jobs/4");
        type("due", "soon");
        click("Reschedule");
        app.jobs().cancel(4);
        awaitText("#state", "cancelled");
        assertThat(text("#due-problem, #held:not([hidden])")).contains("write now, a delay", "while you type");
    }

    @Test
    void aFormReportsEveryErrorBesideItsFieldAndGoingBackKeepsWhatWasTyped() {
        signIn(app().web());
        long id = app.enqueue("q", 1);
        open("/queues/q");
        type("concurrency", "0");
        type("expireAfter", "7");
        type("rate", "fast");
        click("Save settings");
        assertThat(texts("[aria-invalid] + .field-problem"))
                .zipSatisfy(
                        List.of("concurrency is 0", "expireAfter is '7', which has no unit", "rate is 'fast'"),
                        (problem, start) -> assertThat(problem).startsWith(start));
        eventually(() -> assertThat(script("document.activeElement.name")).isEqualTo("concurrency"));

        type("concurrency", "2");
        type("expireAfter", "1 week");
        type("rate", "5/s");
        click("Save settings");
        assertThat(text("li")).contains("expireAfter becomes 7 days.");
        click("Go back");
        assertThat(script("document.getElementById('expireAfter').value")).isEqualTo("1 week");
        click("Save settings");
        click("Change settings");
        assertThat(api.get("/queues/q").text("/settings/rate")).isEqualTo("5/s");

        open("/jobs/" + id);
        type("due", "2020-01-31 09:00");
        click("Reschedule");
        assertThat(text("h1, li")).contains("has passed", "2020-01-31 09:00:00 UTC");
        click("Go back");
        type("due", "2099-01-31 09:00");
        click("Reschedule");
        assertThat(app.job(id).runAt()).isEqualTo("2099-01-31T09:00:00Z");
    }

    @Test
    void aConfiguredScheduleIsPausedAndResumedAndShowsItsTicksInItsOwnZone() {
        signIn(app(
                        "rowcall.schedules.leap.cron=30 2 29 2 *",
                        "rowcall.schedules.leap.zone=America/New_York",
                        "rowcall.schedules.leap.queue=q")
                .web());
        open("/schedules");

        click("Pause");
        assertThat(text("[data-label=next]")).isEqualTo("paused");
        click("Resume");

        assertThat(text("[data-label=next] time")).endsWith("-02-29 02:30:00 America/New_York");
    }
}
