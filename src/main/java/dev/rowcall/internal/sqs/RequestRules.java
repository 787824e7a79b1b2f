package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.ValidationException;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Validation rules shared by the members of many requests. */
final class RequestRules {

    private static final Pattern TOKEN = Pattern.compile("[!-~]{1,128}");
    private static final Pattern FORBIDDEN =
            Pattern.compile("[^\\t\\n\\r\\x{20}-\\x{D7FF}\\x{E000}-\\x{FFFD}\\x{10000}-\\x{10FFFF}]");

    private RequestRules() {}

    static <T> T required(String member, @Nullable T value) {
        if (value == null || value.equals("")) {
            throw missing(member, SqsError.MISSING_PARAMETER);
        }
        return value;
    }

    static SqsError.SqsException missing(String member, SqsError error) {
        return error.because("The request must contain the parameter " + member + '.');
    }

    static int inRange(String member, int value, int min, int max) {
        if (value < min || value > max) {
            throw SqsError.INVALID_PARAMETER.because(
                    "%s is %s; it must be from %s to %s.".formatted(member, value, min, max));
        }
        return value;
    }

    /** Validates a group id, deduplication id or receive attempt id. */
    static @Nullable String token(String member, @Nullable String value) {
        if (value != null && !TOKEN.matcher(value).matches()) {
            throw SqsError.INVALID_PARAMETER.because(member + " is " + ValidationException.quote(value)
                    + "; use 1 to 128 ASCII letters, digits and punctuation marks, and no space.");
        }
        return value;
    }

    /** Rejects the characters that XML cannot hold, as SQS does even in its JSON protocol. */
    static String xmlText(String member, String value, SqsError error) {
        Matcher forbidden = FORBIDDEN.matcher(value);
        if (forbidden.find()) {
            throw error.because(String.format(
                    Locale.ROOT,
                    "%s holds U+%04X, which is not allowed. Encode binary data as Base64.",
                    member,
                    forbidden.group().codePointAt(0)));
        }
        return value;
    }

    static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
