package dev.rowcall.internal.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The filters that the console has beyond a {@code JobQuery}. A null filter passes every job.
 *
 * @param words a value in the payload, in a header's value, or in the tenant, group or key
 * @param error a part of the last error's type or message, or of its root cause
 * @param cause a {@link FailureCause#key}
 * @param among the ids to choose from
 */
public record JobClues(
        @Nullable String words,
        @Nullable String error,
        @Nullable Long cause,
        @Nullable List<Long> among) {
    public static final JobClues NONE = new JobClues(null, null, null, null);
}
