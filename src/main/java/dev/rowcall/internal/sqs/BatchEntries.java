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

/** The entries of a batch. A fault of the whole refuses the call, and one of an entry only that entry. */
final class BatchEntries<E extends BatchEntries.Entry> {

    private static final int MOST = 10;
    private static final Pattern ID = Pattern.compile("[A-Za-z0-9_-]{1,80}");

    private final List<E> all;
    private final List<Failed> failed = new ArrayList<>();

    BatchEntries(@Nullable List<E> given) {
        if (given == null || given.isEmpty()) {
            throw SqsError.EMPTY_BATCH.because("The batch has no entries.");
        }
        if (given.size() > MOST) {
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

    /** What the step gives for each entry that has not failed, in order. An entry for which it throws has failed. */
    <T> Map<E, T> each(Function<E, T> step) {
        Map<E, T> results = new LinkedHashMap<>();
        for (E entry : all) {
            try {
                if (failed.stream().noneMatch(failure -> failure.id().equals(entry.id()))) {
                    results.put(entry, step.apply(entry));
                }
            } catch (SqsError.Refused refused) {
                failed.add(new Failed(requireNonNull(entry.id()), true, refused.error.code, refused.getMessage()));
            }
        }
        return results;
    }

    /** With what the last step gives for each entry. */
    Answer answer(Function<E, ?> step) {
        List<?> successful = List.copyOf(each(step).values());
        return new Answer(successful, failed);
    }

    interface Entry {
        @Nullable
        String id();
    }

    record Answer(List<?> successful, List<Failed> failed) {}

    record Failed(
            String id,
            boolean senderFault,
            String code,
            @Nullable String message) {}
}
