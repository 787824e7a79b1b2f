package dev.rowcall.internal.config;

import org.jspecify.annotations.Nullable;

/** Refuses a value before any SQL runs. The message starts with the field's name and gives the remedy. */
public final class ValidationException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;
    private static final int MAX_QUOTE_LENGTH = 100;

    private final String field;
    private final boolean tooLarge;

    public ValidationException(String field, String problem) {
        this(field, problem, false, null);
    }

    public ValidationException(String field, String problem, boolean tooLarge, @Nullable Throwable cause) {
        super(field + ' ' + problem, cause);
        this.field = field;
        this.tooLarge = tooLarge;
    }

    /** Returns the same error with {@code parent} in front of the field's name, for a field inside a larger input. */
    public ValidationException within(String parent) {
        return new ValidationException(parent + '.' + field, problem(), tooLarge, getCause());
    }

    /** The message without the field's name. */
    String problem() {
        return String.valueOf(getMessage()).substring(field.length() + 1);
    }

    public String field() {
        return field;
    }

    public boolean isTooLarge() {
        return tooLarge;
    }

    /** Quotes a user's text for a message. Long text is truncated, and control characters are replaced. */
    public static String quote(@Nullable String text) {
        if (text == null) {
            return "null";
        }
        String shown = text.length() > MAX_QUOTE_LENGTH ? text.substring(0, MAX_QUOTE_LENGTH) + "..." : text;
        return "'" + shown.replaceAll("[\\p{Cc}\\p{Cs}]", "?") + "'";
    }
}
