package dev.rowcall.internal.runtime;

import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Tells which jobs the current thread is running a handler for. */
public final class CurrentJobs {
    private static final ThreadLocal<@Nullable LongPredicate> IDS = new ThreadLocal<>();

    private CurrentJobs() {}

    public static void enter(LongPredicate ids) {
        IDS.set(ids);
    }

    public static void leave() {
        IDS.remove();
    }

    public static boolean include(long id) {
        LongPredicate ids = IDS.get();
        return ids != null && ids.test(id);
    }
}
