package dev.rowcall.internal.attempt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class BackoffTest {

    private static QueueSettings settings(Duration backoff, Duration cap) {
        return QueueSettings.of(
                JsonMapper.shared().convertValue(Map.of("backoff", backoff, "maxBackoff", cap), QueueProperties.class));
    }

    @Test
    void itDoublesWithEachAttemptUpToTheCap() {
        QueueSettings queue = settings(Duration.ofSeconds(2), Duration.ofHours(1));
        assertThat(IntStream.of(1, 2, 3, 11, 12, 31, 64, 100_000)
                        .mapToLong(attempt ->
                                RetryPolicy.backoff(queue, attempt, 0).toSeconds()))
                .containsExactly(2L, 4L, 8L, 2048L, 3600L, 3600L, 3600L, 3600L);
        assertThat(RetryPolicy.backoff(queue, 1, 1)).isEqualTo(Duration.ofMillis(1600));
    }

    @Test
    void itIsAlwaysBetweenNowAndTheCap() {
        Random random = new Random(42);
        for (int trial = 0; trial < 10_000; trial++) {
            Duration cap = Durations.LONGEST.dividedBy(1L << random.nextInt(30)).truncatedTo(ChronoUnit.SECONDS);
            Duration backoff = Durations.LONGEST.dividedBy(1L << random.nextInt(63));
            int attempt = 1 + (random.nextInt(Integer.MAX_VALUE) >> random.nextInt(31));
            assertThat(RetryPolicy.backoff(settings(backoff, cap), attempt, random.nextDouble()))
                    .isBetween(Duration.ZERO, cap);
        }
    }
}
