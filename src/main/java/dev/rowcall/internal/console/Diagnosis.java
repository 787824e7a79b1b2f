package dev.rowcall.internal.console;

import java.util.List;

/**
 * Something that is wrong, in plain words.
 *
 * @param queue empty if it concerns the whole fleet
 * @param remedy what to do about it
 */
record Diagnosis(Level level, String queue, String finding, String remedy, List<Button> buttons) {

    /** Worst first. */
    enum Level {
        PROBLEM,
        WARNING
    }

    /** What a button does, and so who sees it. */
    enum Use {
        /** A link for anyone. */
        LOOK,
        /** A link to a form that takes the scope admin. */
        EDIT,
        /** An action that takes the scope admin. */
        ACT
    }

    record Button(Use use, String label, String path) {}
}
