package dev.rowcall.internal.console;

import dev.rowcall.internal.store.Activity;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * Attempts over time, for the script to draw.
 *
 * @param start that of the first bar, in seconds since 1970
 * @param step the seconds in each bar
 */
record Chart(String title, long start, int step, List<Activity.Attempts> bars) {

    Activity.Attempts total() {
        return bars.stream().reduce(Activity.Attempts.NONE, Activity.Attempts::plus);
    }

    /** As a JSON array. */
    String series(ToLongFunction<Activity.Attempts> count) {
        return bars.stream().map(count::applyAsLong).toList().toString();
    }
}
