package dev.rowcall.internal.settings;

import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The rule for a queue's name. The SQL function {@code enqueue} holds the same one. */
public final class QueueNames {

    public static final String RULE =
            "use 1 to 80 letters, digits, dots, dashes and underscores, starting with a letter or digit";

    private static final Pattern VALID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,79}");

    private QueueNames() {}

    public static boolean isValid(@Nullable String name) {
        return name != null && VALID.matcher(name).matches();
    }

    /** For {@link QueueProperties#checkSyntax}. */
    static void check(String name) {
        if (!isValid(name)) {
            throw new IllegalArgumentException("is not a valid name; " + RULE);
        }
    }

    /** An environment variable's name can hold no punctuation, and Spring reads it in lower case. */
    static String inEnvironment(String name) {
        return name.replaceAll("[._-]", "").toLowerCase(Locale.ROOT);
    }

    /** Where a setting names a queue or a topic, this word turns it off, as it does a limit. */
    public static boolean meansNone(String name) {
        return name.isBlank() || name.strip().equalsIgnoreCase("none");
    }
}
