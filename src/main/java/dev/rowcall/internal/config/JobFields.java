package dev.rowcall.internal.config;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The limits on the fields that jobs and schedules share. The SQL function {@code enqueue} enforces the same limits. */
public final class JobFields {
    public static final int MAX_HEADERS = 64;
    public static final int DEFAULT_PRIORITY = 4;

    private static final int MAX_PRIORITY = 9;
    private static final int MAX_KEY = 255;
    private static final int MAX_HEADER_NAME = 255;
    private static final int MAX_HEADER_CHARACTERS = 16_384;
    private static final String RESERVED = "rowcall-";

    private JobFields() {}

    public static int priority(int priority) {
        if (priority < 0 || priority > MAX_PRIORITY) {
            throw new ValidationException("priority", "is " + priority + "; it must be from 0 to 9.");
        }
        return priority;
    }

    public static String key(String field, @Nullable String key) {
        if (key == null || key.isEmpty() || key.codePointCount(0, key.length()) > MAX_KEY) {
            throw new ValidationException(
                    field, "is " + ValidationException.quote(key) + "; a key must be 1 to 255 characters.");
        }
        if (!StorableText.isStorable(key)) {
            throw new ValidationException(
                    field, "holds U+0000 or half of a surrogate pair, which PostgreSQL cannot store.");
        }
        return key;
    }

    public static Map<String, String> headers(Map<String, String> headers) {
        long characters = 0;
        for (Map.Entry<String, String> header : headers.entrySet()) {
            String name = header.getKey();
            if (name.isEmpty() || name.length() > MAX_HEADER_NAME) {
                throw badHeader(name, "a name must be 1 to 255 characters.");
            }
            if (name.regionMatches(true, 0, RESERVED, 0, RESERVED.length())) {
                throw badHeader(name, "names that start with rowcall- are reserved.");
            }

            characters += name.length() + header.getValue().length();
        }
        if (headers.size() > MAX_HEADERS || characters > MAX_HEADER_CHARACTERS) {
            throw new ValidationException(
                    "headers",
                    "number %s, of %s characters in all; the limits are %s and %s. Move the rest to the payload."
                            .formatted(headers.size(), characters, MAX_HEADERS, MAX_HEADER_CHARACTERS));
        }
        return storable(headers);
    }

    public static Map<String, String> storable(Map<String, String> headers) {
        headers.forEach((name, value) -> {
            if (!StorableText.isStorable(name) || !StorableText.isStorable(value)) {
                throw badHeader(name, "it holds U+0000 or half of a surrogate pair, which PostgreSQL cannot store.");
            }
        });
        return headers;
    }

    private static ValidationException badHeader(String name, String problem) {
        return new ValidationException("headers", "cannot have " + ValidationException.quote(name) + ": " + problem);
    }
}
