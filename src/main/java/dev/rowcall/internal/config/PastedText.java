package dev.rowcall.internal.config;

import java.util.regex.Pattern;

/** Removes the Unicode characters that a paste from a web page or a word processor adds to an ASCII value. */
public final class PastedText {
    /** The soft hyphen is kept. Some editors show it, so removing it would silently turn "1-5" into 15. */
    private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cf}&&[^\\u00AD]]");

    private static final Pattern SPACES = Pattern.compile("\\p{IsWhite_Space}+");
    private static final Pattern DASH = Pattern.compile("[\\p{Pd}\\u2212]");

    private PastedText() {}

    /** Returns the text trimmed, with single plain spaces, plain hyphens and no zero-width characters. */
    public static String clean(String text) {
        String visible = INVISIBLE.matcher(text).replaceAll("");
        return SPACES.matcher(DASH.matcher(visible).replaceAll("-"))
                .replaceAll(" ")
                .strip();
    }
}
