package dev.rowcall.internal.config;

import org.jspecify.annotations.Nullable;

/** A value that is refused before any SQL runs. The message starts with the field's name and gives the remedy. */
public final class ValidationException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;
    private static final int LONGEST_QUOTE = 100;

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

    /** The same fault, as part of a larger input. */
    public ValidationException within(String whole) {
        return new ValidationException(
                whole + '.' + field, String.valueOf(getMessage()).substring(field.length() + 1), tooLarge, getCause());
    }

    public String field() {
        return field;
    }

    public boolean isTooLarge() {
        return tooLarge;
    }

    /** A user's text for a message: short, and on one line. */
    public static String quote(@Nullable String text) {
        if (text == null) {
            return "null";
        }
        String shown = text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
        return "'" + shown.replaceAll("[\\p{Cc}\\p{Cs}]", "?") + "'";
    }
}
