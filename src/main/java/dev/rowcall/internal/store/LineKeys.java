package dev.rowcall.internal.store;

import org.jspecify.annotations.Nullable;

/**
 * Encodes the column {@code line}, which holds a job's group or debounce key. Jobs with the same line run one at a
 * time. Statements decode it with the function {@code group_of}.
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

    /** Null unless the line is a group. */
    static @Nullable String groupOf(String line) {
        return line.startsWith(GROUP) ? line.substring(GROUP.length()) : null;
    }

    static boolean isDebounce(String line) {
        return line.startsWith(DEBOUNCE);
    }
}
