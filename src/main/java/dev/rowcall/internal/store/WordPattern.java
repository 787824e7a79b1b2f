package dev.rowcall.internal.store;

import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Makes the PostgreSQL regular expression that finds a user's words in stored JSON. A payload is stored as it was written,
 * and cannot always be parsed as {@code jsonb}, so each character is also looked for in JSON's escapes.
 */
final class WordPattern {

    private static final String BEFORE_A_WORD = "(?:^|[^0-9A-Za-z]|\\\\[nrt]|\\\\u....)";
    private static final String AFTER_A_WORD = "(?:$|[^0-9A-Za-z])";
    private static final Pattern HEX_LETTER = Pattern.compile("[a-f]");

    private WordPattern() {}

    /** Ignores case, and matches whole words only: 4711 is in "order-4711", but not in 47110. */
    static String of(String words) {
        return (isPlain(words.charAt(0)) ? BEFORE_A_WORD : "")
                + words.codePoints().mapToObj(WordPattern::spellings).collect(Collectors.joining())
                + (isPlain(words.charAt(words.length() - 1)) ? AFTER_A_WORD : "");
    }

    private static String spellings(int character) {
        if (character == ' ') {
            return "\\s*";
        }
        return IntStream.of(character, Character.toLowerCase(character), Character.toUpperCase(character))
                .distinct()
                .mapToObj(variant ->
                        isPlain(variant) ? Character.toString(variant) : literal(variant) + '|' + escaped(variant))
                .collect(Collectors.joining("|", "(?:", ")"));
    }

    /** JSON may put a backslash before a quote, a slash or a backslash, and JSON inside a string puts several. */
    private static String literal(int character) {
        return (character < 128 ? "\\\\*\\" : "") + Character.toString(character);
    }

    private static String escaped(int character) {
        return Character.toString(character)
                .chars()
                .mapToObj(unit -> HexFormat.of().toHexDigits((char) unit))
                .map(hex -> "\\\\+u"
                        + HEX_LETTER
                                .matcher(hex)
                                .replaceAll(letter -> "[$0" + letter.group().toUpperCase(Locale.ROOT) + ']'))
                .collect(Collectors.joining());
    }

    private static boolean isPlain(int character) {
        return character < 128 && Character.isLetterOrDigit(character);
    }
}
