package dev.rowcall.internal.job;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.JobProgress;
import dev.rowcall.NewJob;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.store.IndexKey;
import dev.rowcall.internal.store.JobConstraints;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The limits on a job's fields. The SQL function {@code enqueue} enforces the same limits. */
public final class JobValidator {

    public static final int MAX_HEADERS = 64;

    private static final Instant END_OF_TIME = Instant.parse("9999-12-31T23:59:59.999999Z");

    private static final int MAX_KEY = 255;
    private static final int MAX_PARENTS = 100_000;
    private static final int MAX_NOTE = 1000;
    private static final int MAX_HEADER_NAME = 255;
    private static final int MAX_HEADER_CHARACTERS = 16_384;
    private static final String RESERVED = "rowcall-";

    private JobValidator() {}

    static int priority(int priority) {
        if (priority < 0 || priority >= IndexKey.PRIORITIES) {
            throw new ValidationException("priority", "is " + priority + "; it must be from 0 to 9.");
        }
        return priority;
    }

    static Duration duration(String field, Duration duration) {
        if (!Durations.isInRange(duration)) {
            throw new ValidationException(field, "is " + duration + "; it must be from zero to 100 years.");
        }
        return duration;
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

    static JobConstraints constraints(NewJob job, boolean windowOnly) {
        if (job.debounce().isPresent() && job.group().isPresent()) {
            throw new ValidationException(
                    "debounce",
                    "and group are both given, but a group runs every job and debounce drops some. Choose one.");
        }
        if (job.debounce().isPresent() && job.unique().isPresent()) {
            throw new ValidationException(
                    "debounce",
                    "and unique are both given, but one keeps the newer job and the other the older. Choose one.");
        }
        if (job.parents().size() > MAX_PARENTS) {
            throw new ValidationException("after", "names more than 100,000 jobs. Join them in stages.");
        }
        return new JobConstraints(
                job.group().map(key -> key("group", key)).orElse(null),
                job.debounce().map(key -> key("debounce", key)).orElse(null),
                job.unique().map(key -> key("unique", key)).orElse(null),
                duration("uniqueWindow", job.uniqueWindow()),
                windowOnly && job.unique().isPresent(),
                job.tenant().map(key -> key("tenant", key)).orElse(null),
                job.parents());
    }

    public static JobProgress progress(double fraction, @Nullable String note) {
        if (Double.isNaN(fraction) || fraction < 0 || fraction > 1) {
            throw new ValidationException("fraction", "is " + fraction + "; it must be from 0 to 1.");
        }
        return new JobProgress(fraction, StorableText.sanitize(requireNonNullElse(note, ""), MAX_NOTE));
    }

    static Duration timeout(@Nullable Duration timeout) {
        if (timeout == null) {
            throw new ValidationException("timeout", "is null.");
        }
        return timeout;
    }

    public static Instant time(String field, @Nullable Instant time) {
        if (time == null || time.isBefore(Instant.EPOCH) || time.isAfter(END_OF_TIME)) {
            throw new ValidationException(field, "is " + time + "; it must be in the years 1970 to 9999.");
        }
        return time;
    }

    public static int count(String field, int count, int most) {
        if (count < 1 || count > most) {
            throw new ValidationException(field, "is " + count + "; it must be from 1 to " + most + '.');
        }
        return count;
    }

    public static Duration visibility(Duration visibility) {
        if (visibility.toMillis() == 0) {
            throw new ValidationException(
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

    /** Normalizes an error type for a search, in the way that stored types are normalized. */
    public static @Nullable String errorType(@Nullable String type) {
        return type == null ? null : StoredError.storedType(type);
    }

    private static ValidationException badHeader(String name, String problem) {
        return new ValidationException("headers", "cannot have " + ValidationException.quote(name) + ": " + problem);
    }
}
