package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ValidationException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.core.ResolvableType;

/** Reads values that come as text, in a query or a form. */
public final class TextValues {
    private TextValues() {}

    /** Any single value that a request's JSON can hold. */
    public static <T> T value(String field, String text, Class<T> type) {
        return type.cast(
                requireNonNull(Scalar.of(ResolvableType.forClass(type))).read(field, text));
    }

    /** From pairs written as {@code name:value}. */
    public static Map<String, String> headers(List<String> pairs) {
        Map<String, String> headers = new HashMap<>();
        for (String pair : pairs) {
            String[] parts = pair.split(":", 2);
            if (parts.length < 2 || headers.put(parts[0], parts[1]) != null) {
                throw new ValidationException(
                        "header", "is " + ValidationException.quote(pair) + "; write name:value, once for each name.");
            }
        }
        return headers;
    }

    public static long cursor(String cursor) {
        if (!cursor.matches("\\d{1,16}")) {
            throw new ValidationException(
                    "cursor", "is " + ValidationException.quote(cursor) + "; pass the last page's next as it came.");
        }
        return Long.parseLong(cursor);
    }
}
