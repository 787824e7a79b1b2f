package dev.rowcall.internal.http;

import dev.rowcall.JobError;
import dev.rowcall.JobProgress;
import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.internal.job.StoredJob;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.util.RawValue;

/** A job as the API shows it. Payload and result are the stored JSON, untouched. */
record JobView(
        long id,
        String queue,
        JobState state,
        int priority,
        int attempts,
        RawValue payload,
        @Nullable RawValue result,
        Map<String, String> headers,
        List<JobError> errors,
        Instant createdAt,
        Instant runAt,
        @Nullable Instant expireAt,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt,
        @Nullable String worker,
        @Nullable String group,
        @Nullable String debounce,
        @Nullable String unique,
        @Nullable String tenant,
        List<Long> after,
        @Nullable WaitView waitingFor,
        @Nullable JobProgress progress,
        String idempotencyKey) {

    record WaitView(String reason, List<Long> jobs) {
        static WaitView of(JobWait wait) {
            return new WaitView(
                    wait.reason() == JobWait.Reason.GLOBAL_CONCURRENCY
                            ? "globalConcurrency"
                            : wait.reason().name().toLowerCase(Locale.ROOT),
                    wait.jobs());
        }
    }

    static JobView of(StoredJob job, Caller caller) {
        return new JobView(
                job.id(),
                job.queue(),
                job.state(),
                job.priority(),
                job.attempts(),
                new RawValue(job.payloadJson()),
                job.resultJson() == null ? null : new RawValue(job.resultJson()),
                caller.masking().headers(job.headers()),
                job.errors(),
                job.createdAt(),
                job.runAt(),
                job.expireAt().orElse(null),
                job.startedAt().orElse(null),
                job.finishedAt().orElse(null),
                job.worker().orElse(null),
                job.group().orElse(null),
                job.debounce().orElse(null),
                job.unique().orElse(null),
                job.tenant().orElse(null),
                job.parents(),
                job.waitingFor().map(WaitView::of).orElse(null),
                job.progress().orElse(null),
                job.idempotencyKey());
    }
}
