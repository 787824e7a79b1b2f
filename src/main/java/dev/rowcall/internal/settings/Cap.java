package dev.rowcall.internal.settings;

import com.fasterxml.jackson.annotation.JsonValue;

/** The most jobs of a queue that may run at once, everywhere. */
public record Cap(int most) {
    public static final Cap NONE = new Cap(Integer.MAX_VALUE);

    /** Reads a number, or {@code none}. */
    public static Cap parse(String text) {
        String typed = text.strip();
        if (typed.equalsIgnoreCase("none")) {
            return NONE;
        }
        int most = typed.matches("\\d{1,7}") ? Integer.parseInt(typed) : 0;
        if (most < 1 || most > PropertyRules.MOST) {
            throw new IllegalArgumentException("must be from 1 to 1,000,000, or none; to stop a queue, pause it");
        }
        return new Cap(most);
    }

    @JsonValue
    public Object written() {
        return equals(NONE) ? "none" : most;
    }
}
