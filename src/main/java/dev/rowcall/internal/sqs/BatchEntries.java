package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.ValidationException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The entries of a batch. An invalid batch fails the whole request; an invalid entry fails alone. */
final class BatchEntries<E extends BatchEntries.Entry> {

    private static final int MAX_ENTRIES = 10;
    private static final Pattern ID = Pattern.compile("[A-Za-z0-9_-]{1,80}");

    private final List<E> all;
    private final List<Failed> failed = new ArrayList<>();

    BatchEntries(@Nullable List<E> given) {
        if (given == null || given.isEmpty()) {
            throw SqsError.EMPTY_BATCH.because("The batch has no entries.");
        }
        if (given.size() > MAX_ENTRIES) {
            throw SqsError.TOO_MANY_ENTRIES.because("The batch has " + given.size() + " entries; it may have 10.");
        }
        Set<String> ids = new HashSet<>();
        for (E entry : given) {
            String id = requireNonNullElse(entry.id(), "");
            if (!ID.matcher(id).matches()) {
                throw SqsError.INVALID_ENTRY_ID.because("An entry's Id is " + ValidationException.quote(id)
                        + "; use 1 to 80 letters, digits, dashes and underscores.");
            }
            if (!ids.add(id)) {
                throw SqsError.REPEATED_ENTRY_ID.because("Two entries have the Id " + id + '.');
            }
        }
        all = given;
    }

    List<E> all() {
        return all;
    }

    /** Applies the action, in order, to each entry that has not failed. An entry fails if the action throws. */
    <T> Map<E, T> map(Function<E, T> action) {
        Map<E, T> results = new LinkedHashMap<>();
        for (E entry : all) {
            try {
                if (failed.stream().noneMatch(failure -> failure.id().equals(entry.id()))) {
                    results.put(entry, action.apply(entry));
                }
            } catch (SqsError.SqsException e) {
                failed.add(new Failed(requireNonNull(entry.id()), true, e.error.code, e.getMessage()));
            }
        }
        return results;
    }

    /** Applies a last action, and reports its results together with all failures so far. */
    Response response(Function<E, ?> action) {
        List<?> successful = List.copyOf(map(action).values());
        return new Response(successful, failed);
    }

    interface Entry {
        @Nullable
        String id();
    }

    record Response(List<?> successful, List<Failed> failed) {}

    record Failed(
            String id,
            boolean senderFault,
            String code,
            @Nullable String message) {}
}
