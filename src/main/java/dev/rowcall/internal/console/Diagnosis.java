package dev.rowcall.internal.console;

import java.util.List;

/**
 * A problem that the console reports, or the reason why a job waits, with its remedy.
 *
 * @param queue empty if the problem concerns the whole fleet, or one job
 */
record Diagnosis(Level level, String queue, String finding, String remedy, List<Button> buttons) {

    static Diagnosis ofJob(Level level, String finding, String remedy, Button... buttons) {
        return new Diagnosis(level, "", finding, remedy, List.of(buttons));
    }

    /** Declared worst first, which is the order on the page. */
    enum Level {
        PROBLEM,
        WARNING,
        NOTE
    }

    /** Only callers with the admin scope see the admin kinds. An action posts a form, and a question posts one that asks first. */
    enum Kind {
        LINK,
        ADMIN_LINK,
        ADMIN_ACTION,
        ADMIN_QUESTION
    }

    record Button(Kind kind, String label, String path) {}
}
