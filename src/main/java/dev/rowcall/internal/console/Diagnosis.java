package dev.rowcall.internal.console;

import java.util.List;

/**
 * A problem that the console reports, with its remedy.
 *
 * @param queue empty if the problem concerns the whole fleet
 */
record Diagnosis(Level level, String queue, String finding, String remedy, List<Button> buttons) {

    /** Declared worst first, which is the order on the page. */
    enum Level {
        PROBLEM,
        WARNING
    }

    /** Only callers with the admin scope see the admin kinds. An action posts a form. */
    enum Kind {
        LINK,
        ADMIN_LINK,
        ADMIN_ACTION
    }

    record Button(Kind kind, String label, String path) {}
}
