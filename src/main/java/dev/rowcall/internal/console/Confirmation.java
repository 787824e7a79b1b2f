package dev.rowcall.internal.console;

import dev.rowcall.internal.http.TextValues;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.springframework.http.ResponseEntity;

/**
 * A page that asks the user to confirm a form. Confirming submits the form again, with one more field.
 *
 * @param facts what the action will affect
 */
record Confirmation(String question, List<String> facts, String button) {
    private static final String CONFIRMED = "confirmed";

    static boolean isConfirmed(PageContext context) {
        return !context.field(CONFIRMED).isEmpty();
    }

    /** Returns when the confirmation page was shown, by the database's clock. */
    static Instant askedAt(PageContext context) {
        return TextValues.value(CONFIRMED, context.field(CONFIRMED), Instant.class);
    }

    /** Returns the names of the submitted fields, except those that the templates add to the form again. */
    static List<String> fieldsToResend(PageContext context) {
        Set<String> regenerated = context.applicationFields().keySet();
        return context.fieldNames().stream()
                .filter(name -> !name.equals("back") && !name.equals(CONFIRMED) && !regenerated.contains(name))
                .toList();
    }

    ResponseEntity<byte[]> ask(PageContext context) {
        return PageRenderer.page(context, "confirmation", this);
    }
}
