package dev.rowcall.internal.settings;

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
}
