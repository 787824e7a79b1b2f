package dev.rowcall.internal.config;

import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The rule for the names of queues, topics and schedules. The SQL function {@code enqueue} has the same rule. */
public final class QueueNames {

    public static final String RULE =
            "use 1 to 80 letters, digits, dots, dashes and underscores, starting with a letter or digit";

    private static final Pattern VALID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,79}");

    private QueueNames() {}

    /** Returns the queue's name, or throws {@link ValidationException} if it is not valid. */
    public static String require(String queue) {
        return require("queue", queue);
    }

    /** Like {@link #require(String)}, for a topic or a schedule. The error names {@code field}. */
    public static String require(String field, String name) {
        if (!isValid(name)) {
            throw new ValidationException(
                    field, ValidationException.quote(name) + " is not a valid name; " + RULE + '.');
        }
        return name;
    }

    public static boolean isValid(@Nullable String name) {
        return name != null && VALID.matcher(name).matches();
    }

    /** Returns the queue for the calls of a queue's {@code onFailure}. Jobs are stored under it, so it must not change. */
    public static String failureQueueOf(String queue) {
        String suffix = ".on-failure";
        return isValid(queue + suffix)
                ? queue + suffix
                : String.format(Locale.ROOT, "%.60s-%08x%s", queue, queue.hashCode(), suffix);
    }

    /** Throws if the name is not valid, with a message in the form that {@link QueueProperties#checkSyntax} expects. */
    static void check(String name) {
        if (!isValid(name)) {
            throw new IllegalArgumentException("is not a valid name; " + RULE);
        }
    }

    /** Returns the name as Spring reads it from an environment variable: without punctuation, and in lower case. */
    static String inEnvironment(String name) {
        return name.replaceAll("[._-]", "").toLowerCase(Locale.ROOT);
    }

    /**
     * Returns whether the names differ only in case and punctuation, or by one letter that is added, dropped, changed
     * or swapped in a word of at least five letters. Shorter words and numbers often differ by one character on
     * purpose, as in shard-a and shard-b.
     */
    static boolean looksLikeTypoOf(String typed, String name) {
        if (inEnvironment(typed).equals(inEnvironment(name))) {
            return true;
        }
        int start = 0;
        int shorter = Math.min(typed.length(), name.length());
        while (start < shorter && typed.charAt(start) == name.charAt(start)) {
            start++;
        }
        int end = 0;
        while (start + end < shorter
                && typed.charAt(typed.length() - 1 - end) == name.charAt(name.length() - 1 - end)) {
            end++;
        }
        String wrong = typed.substring(start, typed.length() - end);
        String right = name.substring(start, name.length() - end);
        boolean isOneEdit = (wrong.length() <= 1 && right.length() <= 1)
                || (wrong.length() == 2 && right.contentEquals(new StringBuilder(wrong).reverse()));
        String word = name.substring(0, start).replaceFirst(".*[^a-z]", "")
                + right
                + name.substring(name.length() - end).replaceFirst("[^a-z].*", "");
        return isOneEdit && (wrong + right).matches("[a-z]+") && word.length() >= 5;
    }

    /** Returns whether a setting that names a queue or a topic is turned off, by {@code none} or a blank value. */
    public static boolean meansNone(String name) {
        return name.isBlank() || name.strip().equalsIgnoreCase("none");
    }
}
