package dev.rowcall.internal.http;

import com.fasterxml.jackson.annotation.JsonRawValue;
import dev.rowcall.JobError;
import dev.rowcall.internal.queue.StoredJob;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job as the API shows it. Payload and result are the stored JSON, untouched. */
record JobView(
        long id,
        String queue,
        String state,
        int priority,
        int attempts,
        @JsonRawValue String payload,
        @JsonRawValue @Nullable String result,
        Map<String, String> headers,
        List<JobError> errors,
        Instant createdAt,
        Instant runAt,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt,
        @Nullable String worker) {

    static JobView of(StoredJob job) {
        return new JobView(
                job.id(),
                job.queue(),
                job.state().name().toLowerCase(Locale.ROOT),
                job.priority(),
                job.attempts(),
                job.payloadJson(),
                job.resultJson(),
                job.headers(),
                job.errors(),
                job.createdAt(),
                job.runAt(),
                job.startedAt().orElse(null),
                job.finishedAt().orElse(null),
                job.worker().orElse(null));
    }
}
