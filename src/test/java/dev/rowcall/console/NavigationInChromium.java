package dev.rowcall.console;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.rowcall.NewJob;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

class NavigationInChromium extends ChromiumTest {

    private static final String SMALL_TARGETS = """
            [...document.querySelectorAll('a:not(p a, .skip), button, summary, select, input:not([type=hidden], [type=checkbox]), .check')]
                .filter(target => target.checkVisibility())
                .filter(target => Math.min(target.getBoundingClientRect().width, target.getBoundingClientRect().height) < 44)
                .map(target => target.outerHTML)""";

    @Test
    void anOperatorFindsAFailureRetriesItAndSeesItSucceed() {
        signIn(app("rowcall.queues.payments.max-attempts=1").jetty().handler("payments", String.class, job -> {
            if (job.attempt() == 1) {
                throw new IOException("The bank is <b>away</b>");
            }
            gate.pass();
        }));
        awaitText("#diagnoses", "Nothing needs attention");
        BROWSER.findElement(By.cssSelector("#tiles a")).sendKeys(Keys.TAB);

        long id = app.enqueue("payments", "an order");
        awaitText("#tiles .failed + b", "1");
        awaitText("#tiles :focus", "running");
        assertThat(script("document.querySelectorAll('.chart canvas').length")).isEqualTo("2");

        click("See the causes");
        awaitText("#causes", "The bank is <b>away</b>");
        click("IOException");
        click("#" + id);
        awaitText(".trace", "NavigationInChromium");
        click("Retry");
        gate.open();
        awaitText("#state", "succeeded");

        open("");
        db.cutOff();
        awaitText("#stale:not([hidden])", "out of date");
    }

    @Test
    void chartsAreInUtcAsTheTablesAre() {
        signIn(app().web());

        eventually(() -> {
            assertThatCode(() -> new Actions(BROWSER)
                            .moveToElement(BROWSER.findElement(By.cssSelector(".u-over")))
                            .moveByOffset(2, 0)
                            .perform())
                    .doesNotThrowAnyException();
            long start = Long.parseLong(script("document.querySelector('.chart').dataset.start"));
            assertThat(texts(".reading").get(0))
                    .startsWith(LocalTime.ofInstant(Instant.ofEpochSecond(start + 30 * 60), ZoneOffset.UTC) + " UTC");
        });
    }

    @Test
    void linksKeepTheirFiltersAndLeadBack() {
        signIn(app().web());
        app.enqueueNumbers("q", 120);
        app.enqueue("other", 0);
        open("/jobs?queue=q");

        click("Older jobs");
        click("Older jobs");
        click("Newer jobs");
        click("#70");
        click("Cancel…");
        click("Cancel 1 job");
        click("← Back to the list");
        assertThat(text("tbody tr:first-child")).startsWith("#70 q cancelled");

        tick("id", 69);
        click("Cancel selected…");
        click("Go back");
        assertThat(text("tr:has(:checked)")).startsWith("#69 q ready");
        click("Newer jobs");
        assertThat(text("tbody tr:first-child")).startsWith("#120 q");

        open("/jobs?state=running");
        assertThat(text(".empty")).isEqualTo("No job matches Clear the filters");
    }

    @Test
    void onAPhoneEachPageFitsAndCanBeTapped() {
        signIn(app(
                        "rowcall.schedules.leap.cron=0 0 29 2 *",
                        "rowcall.schedules.leap.queue=q",
                        "rowcall.queues.q.topics=orders")
                .web());
        app.jobs().enqueue(NewJob.of("q", 0).header("order", "7"));
        LongStream.rangeClosed(1, 4)
                .forEach(parent -> app.jobs().enqueue(NewJob.of("q", 0).after(parent)));
        failNext("q", "it broke");
        BROWSER.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 360, "height", 740, "deviceScaleFactor", 1, "mobile", false));

        awaitText("#diagnoses", "failed job");

        for (String page : List.of(
                "/",
                "/queues/q",
                "/failures",
                "/workers",
                "/schedules",
                "/topics",
                "/find?q=q",
                "/jobs?state=failed",
                "/jobs/1",
                "/jobs/5")) {
            open(page);
            assertThat(Integer.parseInt(script("document.documentElement.scrollWidth")))
                    .as(page)
                    .isLessThanOrEqualTo(360);
            assertThat(script(SMALL_TARGETS)).as(page).isEmpty();
        }
        assertThat(Double.parseDouble(
                        script("document.querySelector('.workflow [aria-current]').getBoundingClientRect().right")))
                .isBetween(170.0, 360.0);

        open("/jobs");
        BROWSER.findElement(By.id("all")).click();
        assertThat(texts("[name=id]:checked")).hasSize(5);
    }
}
