package dev.rowcall.internal.queue;

import static java.util.Objects.requireNonNull;

import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.exc.MismatchedInputException;

/** Stored JSON does not fit a class. The message names the field; only the cause may quote the value. */
public final class PayloadMismatch extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    PayloadMismatch(JavaType type, JacksonException cause) {
        super(describe(type, cause), cause);
    }

    /** The message with Jackson's reason, which is for the job's own record and not for logs. */
    String withValue() {
        return getMessage() + ": " + ((JacksonException) requireNonNull(getCause())).getOriginalMessage();
    }

    private static String describe(JavaType type, JacksonException cause) {
        String path = cause.getPath().stream()
                .map(step ->
                        step.getPropertyName() == null ? "[" + step.getIndex() + "]" : "." + step.getPropertyName())
                .collect(Collectors.joining("", "$", ""));
        String expected = cause instanceof MismatchedInputException mismatch && mismatch.getTargetType() != null
                ? ", where " + mismatch.getTargetType().getSimpleName() + " is expected"
                : "";
        return "The JSON does not fit " + type.toCanonical() + " at " + BadInput.quote(path) + expected;
    }
}
