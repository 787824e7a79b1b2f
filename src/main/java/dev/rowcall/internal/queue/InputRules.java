package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.settings.QueueNames;
import dev.rowcall.internal.store.Claims;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The limits on what a job may be given. The SQL function {@code enqueue} holds the same ones. */
public final class InputRules {

    private static final Instant END_OF_TIME = Instant.parse("9999-12-31T23:59:59.999999Z");
    private static final int MAX_HEADERS = 64;
    private static final int MAX_HEADER_NAME = 255;
    private static final int MAX_HEADER_CHARACTERS = 16_384;
    private static final String RESERVED = "rowcall-";

    private InputRules() {}

    public static String queue(String name) {
        if (!QueueNames.isValid(name)) {
            throw new BadInput("queue", BadInput.quote(name) + " is not a valid name; " + QueueNames.RULE + '.');
        }
        return name;
    }

    static int priority(int priority) {
        if (priority < 0 || priority >= Claims.PRIORITIES) {
            throw new BadInput("priority", "is " + priority + "; it must be from 0 to 9.");
        }
        return priority;
    }

    static Duration delay(Duration delay) {
        if (!Durations.isInRange(delay)) {
            throw new BadInput("delay", "is " + delay + "; it must be from zero to 100 years.");
        }
        return delay;
    }

    static Instant runAt(@Nullable Instant time) {
        if (time == null || time.isBefore(Instant.EPOCH) || time.isAfter(END_OF_TIME)) {
            throw new BadInput("runAt", "is " + time + "; it must be in the years 1970 to 9999.");
        }
        return time;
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
            if (!StorableText.isStorable(name) || !StorableText.isStorable(header.getValue())) {
                throw badHeader(name, "it holds U+0000 or half of a surrogate pair, which PostgreSQL cannot store.");
            }
            characters += name.length() + header.getValue().length();
        }
        if (headers.size() > MAX_HEADERS || characters > MAX_HEADER_CHARACTERS) {
            throw new BadInput(
                    "headers",
                    "number %d, of %d characters in all; the limits are %d and %d. Move the rest to the payload."
                            .formatted(headers.size(), characters, MAX_HEADERS, MAX_HEADER_CHARACTERS));
        }
        return headers;
    }

    private static BadInput badHeader(String name, String problem) {
        return new BadInput("headers", "cannot have " + BadInput.quote(name) + ": " + problem);
    }
}
