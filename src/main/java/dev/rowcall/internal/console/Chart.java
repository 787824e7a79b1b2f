package dev.rowcall.internal.console;

import dev.rowcall.internal.model.AttemptCounts;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * Attempts over time, for the script to draw.
 *
 * @param start that of the first bar, in seconds since 1970
 * @param step the seconds in each bar
 */
record Chart(String title, long start, int step, List<AttemptCounts> bars) {

    AttemptCounts total() {
        return bars.stream().reduce(AttemptCounts.NONE, AttemptCounts::plus);
    }

    /** As a JSON array. */
    String series(ToLongFunction<AttemptCounts> count) {
        return bars.stream().map(count::applyAsLong).toList().toString();
    }
}
