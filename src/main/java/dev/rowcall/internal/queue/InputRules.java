package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.settings.QueueNames;
import dev.rowcall.internal.store.Mark;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The limits on what a job may be given. The SQL function {@code enqueue} holds the same ones. */
public final class InputRules {

    public static final int MAX_HEADERS = 64;

    private static final Instant END_OF_TIME = Instant.parse("9999-12-31T23:59:59.999999Z");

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
        if (priority < 0 || priority >= Mark.PRIORITIES) {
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

    static Duration timeout(@Nullable Duration timeout) {
        if (timeout == null) {
            throw new BadInput("timeout", "is null.");
        }
        return timeout;
    }

    static Instant time(String field, @Nullable Instant time) {
        if (time == null || time.isBefore(Instant.EPOCH) || time.isAfter(END_OF_TIME)) {
            throw new BadInput(field, "is " + time + "; it must be in the years 1970 to 9999.");
        }
        return time;
    }

    public static int count(String field, int count, int most) {
        if (count < 1 || count > most) {
            throw new BadInput(field, "is " + count + "; it must be from 1 to " + most + '.');
        }
        return count;
    }

    public static Duration visibility(Duration visibility) {
        if (visibility.toMillis() == 0) {
            throw new BadInput(
                    "visibility",
                    "is 0, which no consumer could meet. Give it the time that a job takes, or release the job.");
        }
        return visibility;
    }

    static Map<String, String> headers(Map<String, String> headers) {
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
            throw new BadInput(
                    "headers",
                    "number %d, of %d characters in all; the limits are %d and %d. Move the rest to the payload."
                            .formatted(headers.size(), characters, MAX_HEADERS, MAX_HEADER_CHARACTERS));
        }
        return storable(headers);
    }

    static Map<String, String> storable(Map<String, String> headers) {
        headers.forEach((name, value) -> {
            if (!StorableText.isStorable(name) || !StorableText.isStorable(value)) {
                throw badHeader(name, "it holds U+0000 or half of a surrogate pair, which PostgreSQL cannot store.");
            }
        });
        return headers;
    }

    /** A type to search for, as it would have been stored. */
    static @Nullable String errorType(@Nullable String type) {
        return type == null ? null : Failure.storedType(type);
    }

    private static BadInput badHeader(String name, String problem) {
        return new BadInput("headers", "cannot have " + BadInput.quote(name) + ": " + problem);
    }
}
