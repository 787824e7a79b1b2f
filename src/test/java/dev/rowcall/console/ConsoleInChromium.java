package dev.rowcall.console;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Its name keeps it out of a plain build. With chromium and chromedriver on the path, run it by {@code -Dtest}. */
class ConsoleInChromium extends DatabaseTest {
    private ChromeDriver browser;

    private static File onPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> new File(folder, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(program + " is not on the path"));
    }

    @BeforeEach
    void startBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage",
                        "--window-size=1280,900");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
        closing(browser::quit);
        browser.manage().timeouts().implicitlyWait(Duration.ofSeconds(45));
    }

    private void click(String text) {
        // A refresh may replace the element between finding and clicking it.
        eventually(() -> assertThatCode(() -> browser.findElement(
                                By.xpath("//*[(self::a or self::button) and normalize-space() = '" + text + "']"))
                        .click())
                .doesNotThrowAnyException());
    }

    private void awaitText(String selector, String text) {
        eventually(() -> assertThat(browser.executeScript(
                        "return document.querySelector(arguments[0])?.textContent ?? ''", selector))
                .asString()
                .contains(text));
    }

    @Test
    void anOperatorSignsInFindsAFailureRetriesItAndSeesItSucceed() {
        app("rowcall.queues.payments.max-attempts=1")
                .with(Api.ENABLED)
                .jetty()
                .handler("payments", String.class, job -> {
                    if (job.attempt() == 1) {
                        throw new IOException("The bank is <b>away</b>");
                    }
                    gate.pass();
                })
                .start();
        browser.get(app.url("/rowcall/console"));
        browser.switchTo().activeElement().sendKeys(Api.SECRET, Keys.ENTER);
        awaitText("#diagnoses", "Nothing needs attention");

        browser.findElement(By.cssSelector("#tiles a")).sendKeys(Keys.TAB);
        long id = app.enqueue("payments", "an order");
        awaitText("#tiles .failed + b", "1");
        awaitText("#tiles :focus", "running");
        assertThat(browser.findElements(By.cssSelector(".chart canvas"))).hasSize(2);
        click("See the causes");
        awaitText("#causes", "The bank is <b>away</b>");
        click("IOException");
        click("#" + id);
        awaitText(".trace", "ConsoleInChromium");
        click("Retry");
        awaitText("#state", "running");
        gate.open();
        awaitText("#state", "succeeded");

        long later = app.jobs()
                .enqueue(NewJob.of("payments", "later").delay(Duration.ofHours(1)))
                .id();
        browser.get(app.url("/rowcall/console/jobs/" + later));
        browser.findElement(By.name("due")).sendKeys("2h", Keys.TAB);
        awaitText("#held:not([hidden])", "waits while you type");
        assertThat(browser.findElement(By.name("due")).getDomProperty("value")).isEqualTo("2h");

        browser.get(app.url("/rowcall/console/queues/payments"));
        browser.findElement(By.name("keepSucceeded")).sendKeys("1s", Keys.ENTER);
        click("Go back");
        assertThat(browser.findElement(By.name("keepSucceeded")).getDomProperty("value"))
                .isEqualTo("1s");

        browser.get(app.url("/rowcall/console/jobs"));
        browser.findElement(By.tagName("body")).sendKeys("/");
        assertThat(browser.switchTo().activeElement().getDomAttribute("id")).isEqualTo("find");
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 360, "height", 740, "deviceScaleFactor", 1, "mobile", false));
        for (String page : List.of("/", "/queues/payments", "/jobs", "/jobs/" + id, "/workers", "/schedules")) {
            browser.get(app.url("/rowcall/console" + page));
            assertThat((Long) browser.executeScript("return document.documentElement.scrollWidth"))
                    .as("the width of %s on a phone", page)
                    .isLessThanOrEqualTo(360);
        }
        // The sign-in page comes with a 401. A script's error, or a breach of the content policy, would be here too.
        assertThat(browser.manage().logs().get(LogType.BROWSER).getAll())
                .extracting(LogEntry::getMessage)
                .singleElement()
                .asString()
                .contains("401");

        browser.get(app.url("/rowcall/console"));
        db.cutOff();
        eventually(() ->
                assertThat(browser.findElement(By.id("stale")).isDisplayed()).isTrue());
    }
}
