package dev.rowcall.internal.console;

import dev.rowcall.internal.model.AttemptCounts;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * A bar chart of attempts over time, which console.js draws.
 *
 * @param start the start of the first bar, in epoch seconds
 */
record Chart(String title, long start, int barSeconds, List<AttemptCounts> bars) {

    AttemptCounts total() {
        return bars.stream().reduce(AttemptCounts.NONE, AttemptCounts::plus);
    }

    /** Returns one count for each bar, as a JSON array. */
    String series(ToLongFunction<AttemptCounts> count) {
        return bars.stream().map(count::applyAsLong).toList().toString();
    }
}
