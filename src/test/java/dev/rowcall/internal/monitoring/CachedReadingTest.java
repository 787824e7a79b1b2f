package dev.rowcall.internal.monitoring;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Gate;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.FailureLog;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.dao.QueryTimeoutException;

/** The clock moves only when a test or its query moves it. Each run of the query returns its own number. */
class CachedReadingTest {

    private final AtomicLong clock = new AtomicLong();
    private final AtomicInteger runs = new AtomicInteger();
    private final Gate gate = new Gate();
    private volatile int waitSeconds;
    private volatile int workSeconds;
    private volatile Runnable meanwhile = () -> {};

    private final CachedReading<Integer> reading =
            new CachedReading<>("test", new BackgroundThreads(new FailureLog()), clock::get, work -> {
                int run = runs.incrementAndGet();
                pass(waitSeconds);
                work.start();
                pass(workSeconds);
                meanwhile.run();
                return run;
            });

    @AfterEach
    void close() {
        gate.open();
        reading.close();
    }

    private void pass(int seconds) {
        clock.addAndGet(TimeUnit.SECONDS.toNanos(seconds));
    }

    private Optional<Integer> readAfter(int seconds) {
        pass(seconds);
        return reading.read(Duration.ofMinutes(1));
    }

    private void awaitResult(int seconds, int run) {
        pass(seconds);
        eventually(() -> assertThat(readAfter(0)).contains(run));
    }

    @Test
    void whileTheQueryHangsTheLastResultServesForFifteenSecondsAndIsThenUnknown() {
        awaitResult(0, 1);
        waitSeconds = 12;
        meanwhile = gate::passIgnoringInterrupts;

        assertThat(readAfter(2)).contains(1);
        pass(1);
        assertThat(reading.read(CachedReading.SCRAPE_TIMEOUT)).isEmpty();

        gate.open();
        awaitResult(0, 2);
    }

    @Test
    void waitingForLocksNeverDelaysTheNextRun() {
        waitSeconds = 7;
        for (int run = 1; run <= 4; run++) {
            awaitResult(2, run);
        }
    }

    @Test
    void oneSlowRunDoesNotDelayTheNext() {
        workSeconds = 7;
        awaitResult(0, 1);
        workSeconds = 0;
        awaitResult(2, 2);
        awaitResult(2, 3);
    }

    @Test
    void anExpensiveQueryTakesASixthOfTheTimeAndIsUnknownInBetween() {
        workSeconds = 5;
        awaitResult(0, 1);
        awaitResult(2, 2);

        assertThat(readAfter(9)).contains(2);
        assertThat(readAfter(1)).isEmpty();
        assertThat(readAfter(14)).isEmpty();
        assertThat(runs).hasValue(2);
        awaitResult(1, 3);
    }

    @Test
    void soDoesOneThatTimesOut() {
        workSeconds = 5;
        meanwhile = () -> {
            throw new QueryTimeoutException("Too many jobs");
        };

        assertThat(readAfter(0)).isEmpty();
        assertThat(readAfter(2)).isEmpty();
        assertThat(readAfter(24)).isEmpty();
        assertThat(runs).hasValue(2);
    }

    @Test
    void aQueryTooSlowForAScrapeIsRepeatedAheadOfTheNext() {
        workSeconds = 4;
        awaitResult(0, 1);

        pass(2);

        eventually(() -> assertThat(runs).hasValue(2));
    }
}
