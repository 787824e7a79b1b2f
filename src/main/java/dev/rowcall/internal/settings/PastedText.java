package dev.rowcall.internal.settings;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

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
        String visible = INVISIBLE.matcher(asSaved(text)).replaceAll("");
        return SPACES.matcher(DASH.matcher(visible).replaceAll("-"))
                .replaceAll(" ")
                .strip();
    }

    /** Spring Boot reads a .properties file as ISO 8859-1, which makes two characters of a no-break space in UTF-8. */
    private static String asSaved(String text) {
        String decoded = new String(text.getBytes(ISO_8859_1), UTF_8);
        return new String(decoded.getBytes(UTF_8), ISO_8859_1).equals(text) ? decoded : text;
    }
}
