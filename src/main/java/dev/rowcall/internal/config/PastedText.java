package dev.rowcall.internal.config;

import java.util.regex.Pattern;

/** Cleans a value that is meant to be ASCII of what a paste from a web page or a word processor brings along. */
final class PastedText {
    /** Not the soft hyphen: some editors show it, so "1-5" would silently become 15. */
    private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cf}&&[^\\u00AD]]");

    private static final Pattern SPACES = Pattern.compile("\\p{IsWhite_Space}+");
    private static final Pattern DASH = Pattern.compile("[\\p{Pd}\\u2212]");

    private PastedText() {}

    /** The text as it looks: with single plain spaces, none at its ends, plain hyphens and no zero-width characters. */
    static String clean(String text) {
        String visible = INVISIBLE.matcher(text).replaceAll("");
        return SPACES.matcher(DASH.matcher(visible).replaceAll("-"))
                .replaceAll(" ")
                .strip();
    }
}
