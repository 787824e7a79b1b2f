package dev.rowcall.console;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/**
 * Drives the console in one Chromium, which all tests share. The subclasses' names keep them out of a plain build. With
 * chromium and chromedriver on the path, run them by {@code -Dtest='*InChromium'}.
 */
abstract class ChromiumTest extends DatabaseTest {

    protected static final ChromeDriver BROWSER = start();

    protected Api api;

    private static ChromeDriver start() {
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
        ChromeDriver browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
        Runtime.getRuntime().addShutdownHook(new Thread(browser::quit));
        // Far from UTC, and half an hour off, so that a local time cannot pass for one in UTC.
        browser.executeCdpCommand("Emulation.setTimezoneOverride", Map.of("timezoneId", "Asia/Kolkata"));
        return browser;
    }

    private static File onPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> new File(folder, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(program + " is not on the path"));
    }

    /** A script's error, or a breach of the content policy, would be in the log. Error pages are there as well. */
    @AfterEach
    void leave() {
        BROWSER.get("about:blank");
        BROWSER.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        BROWSER.executeCdpCommand("Network.clearBrowserCookies", Map.of());
        BROWSER.executeCdpCommand("Animation.setPlaybackRate", Map.of("playbackRate", 1));
        allowScripts(true);
        assertThat(BROWSER.manage().logs().get(LogType.BROWSER).getAll())
                .extracting(LogEntry::getMessage)
                .allMatch(message -> message.contains("the server responded with a status of"));
    }

    protected void signIn(AppBuilder host) {
        api = new Api(host.with(Api.ENABLED).start());
        open("");
        // Where the last test has left it, the pointer could hold a refresh back.
        new Actions(BROWSER).moveToLocation(0, 0).perform();
        leavePage(() -> BROWSER.switchTo().activeElement().sendKeys(Api.SECRET, Keys.ENTER));
    }

    protected void allowScripts(boolean allowed) {
        BROWSER.executeCdpCommand("Emulation.setScriptExecutionDisabled", Map.of("value", !allowed));
    }

    protected void open(String path) {
        BROWSER.get(app.url("/rowcall/console" + path));
        skipSettling();
    }

    /** Ends the half second in which a new page ignores clicks on its forms. */
    private void skipSettling() {
        BROWSER.executeScript("document.getAnimations().forEach(animation => animation.finish())");
    }

    protected WebElement labelled(String text) {
        return BROWSER.findElement(By.xpath("//*[(self::a or self::button) and normalize-space() = '" + text + "']"));
    }

    /** Clicks the first link or button with this text, and waits for the next page. */
    protected void click(String text) {
        leavePage(() -> labelled(text).click());
    }

    /** Repeats the action until it has led to another page, since a refresh may replace an element that it has found. */
    protected void leavePage(Runnable action) {
        BROWSER.executeScript("window.isOld = true");
        eventually(() -> {
            if (script("window.isOld").equals("true")) {
                assertThatCode(action::run).doesNotThrowAnyException();
            }
            assertThat(script("window.isOld + ' ' + document.readyState")).isEqualTo("undefined complete");
        });
        skipSettling();
    }

    protected void type(String field, String text) {
        eventually(() -> assertThatCode(
                        () -> BROWSER.findElement(By.name(field)).sendKeys(Keys.chord(Keys.CONTROL, "a"), text))
                .doesNotThrowAnyException());
    }

    protected void tick(String name, Object value) {
        BROWSER.findElement(By.cssSelector("[name=%s][value='%s']".formatted(name, value)))
                .click();
    }

    protected String script(String expression) {
        return (String) BROWSER.executeScript("return String(" + expression + ")");
    }

    protected List<String> texts(String selector) {
        List<?> texts = (List<?>) BROWSER.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(found => found.textContent.replace(/\\s+/g, ' ').trim())",
                selector);
        return texts.stream().map(String::valueOf).toList();
    }

    protected String text(String selector) {
        return String.join(" ", texts(selector));
    }

    protected void awaitText(String selector, String text) {
        eventually(() -> assertThat(text(selector)).contains(text));
    }

    /** Fails the queue's next job for good, as a consumer does that gives only a message. */
    protected void failNext(String queue, String message) {
        api.show(
                api.claim(queue, "{'max': 1, 'wait': 30}").get(0),
                "fail",
                "'permanent': true",
                "'error': '" + message + "'");
    }
}
