package dev.rowcall.internal.store;

import org.jspecify.annotations.Nullable;

/**
 * The encoding of the column {@code line}, which names the jobs that run one at a time: a group, or the jobs with one debounce
 * key. Statements decode it with the function {@code group_of}.
 */
final class LineKeys {

    static final String NONE = "";

    private static final String GROUP = "g:";
    private static final String DEBOUNCE = "d:";

    private LineKeys() {}

    static String ofGroup(String group) {
        return GROUP + group;
    }

    static String ofDebounce(String key) {
        return DEBOUNCE + key;
    }

    /** Null unless the line is a group's. */
    static @Nullable String groupOf(String line) {
        return line.startsWith(GROUP) ? line.substring(GROUP.length()) : null;
    }

    static boolean isDebounce(String line) {
        return line.startsWith(DEBOUNCE);
    }
}
