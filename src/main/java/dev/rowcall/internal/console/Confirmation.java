package dev.rowcall.internal.console;

import dev.rowcall.internal.http.TextValues;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.springframework.http.ResponseEntity;

/**
 * A question that stands between a form and its action. Answering it sends the form again.
 *
 * @param facts what the action will touch
 */
record Confirmation(String question, List<String> facts, String button) {
    private static final String GIVEN = "confirmed";

    static boolean isGiven(PageContext visit) {
        return !visit.field(GIVEN).isEmpty();
    }

    /** When the question was put, by the database's clock. */
    static Instant askedAt(PageContext visit) {
        return TextValues.value(GIVEN, visit.field(GIVEN), Instant.class);
    }

    /** The fields that came, but for those that every form gets anew. */
    static List<String> carried(PageContext visit) {
        Set<String> hosts = visit.hostFields().keySet();
        return visit.fieldNames().stream()
                .filter(name -> !name.equals("back") && !name.equals(GIVEN) && !hosts.contains(name))
                .toList();
    }

    ResponseEntity<byte[]> ask(PageContext visit) {
        return PageRenderer.page(visit, "confirmation", this);
    }
}
