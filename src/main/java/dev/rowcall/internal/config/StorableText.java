package dev.rowcall.internal.config;

import java.util.regex.Pattern;

/** PostgreSQL's text cannot hold U+0000, and its driver turns half of a surrogate pair into a question mark. */
public final class StorableText {

    private static final Pattern UNSTORABLE = Pattern.compile("[\\x00\\p{Cs}]");

    private StorableText() {}

    static boolean isStorable(String text) {
        return !UNSTORABLE.matcher(text).find();
    }

    /** Truncates and repairs text that must be stored whatever it contains. */
    public static String sanitize(String text, int maxLength) {
        String kept = text.length() > maxLength ? text.substring(0, maxLength) + "..." : text;
        return UNSTORABLE.matcher(kept).replaceAll("\uFFFD");
    }
}
