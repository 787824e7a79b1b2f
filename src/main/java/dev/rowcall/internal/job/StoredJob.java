package dev.rowcall.internal.job;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobProgress;
import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.store.JobRow;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Implements {@link JobInfo} over a row, and parses the row's JSON only on demand. */
public final class StoredJob implements JobInfo {

    private final JobRow row;
    private final PayloadCodec codec;

    private final Optional<JobWait> waitingFor;

    StoredJob(JobRow row, PayloadCodec codec, Optional<JobWait> waitingFor) {
        this.waitingFor = waitingFor;
        this.row = row;
        this.codec = codec;
    }

    @Override
    public long id() {
        return row.id();
    }

    @Override
    public String idempotencyKey() {
        return IdempotencyKeys.of(id(), createdAt(), headers());
    }

    @Override
    public String queue() {
        return row.queue();
    }

    @Override
    public JobState state() {
        return row.state();
    }

    @Override
    public int priority() {
        return row.priority();
    }

    @Override
    public int attempts() {
        return row.attempts();
    }

    @Override
    public Map<String, String> headers() {
        return PayloadCodec.readHeaders(row.headers());
    }

    @Override
    public Optional<String> group() {
        return Optional.ofNullable(row.constraints().group());
    }

    @Override
    public Optional<String> debounce() {
        return Optional.ofNullable(row.constraints().debounce());
    }

    @Override
    public Optional<String> unique() {
        return Optional.ofNullable(row.constraints().unique());
    }

    @Override
    public Optional<String> tenant() {
        return Optional.ofNullable(row.constraints().tenant());
    }

    @Override
    public List<Long> parents() {
        return row.constraints().after();
    }

    @Override
    public Optional<JobWait> waitingFor() {
        return waitingFor;
    }

    @Override
    public Optional<JobProgress> progress() {
        return Optional.ofNullable(row.progress());
    }

    @Override
    public Instant createdAt() {
        return row.createdAt();
    }

    @Override
    public Instant runAt() {
        return row.runAt();
    }

    @Override
    public Optional<Instant> expireAt() {
        return Optional.ofNullable(row.constraints().expireAt());
    }

    @Override
    public Optional<Instant> startedAt() {
        return Optional.ofNullable(row.startedAt());
    }

    @Override
    public Optional<Instant> finishedAt() {
        return Optional.ofNullable(row.finishedAt());
    }

    @Override
    public Optional<String> worker() {
        return Optional.ofNullable(row.worker());
    }

    @Override
    public List<JobError> errors() {
        return storedErrors().map(StoredError::read).toList();
    }

    @Override
    public <T> @Nullable T payload(Class<T> type) {
        return codec.read(row.payload(), row.headers(), type);
    }

    @Override
    public <T> @Nullable T result(Class<T> type) {
        return codec.read(row.result(), null, type);
    }

    /** The stack trace of each of the {@link #errors}, or an empty string for an error without a trace. */
    public List<String> traces() {
        return storedErrors().map(error -> error.path("trace").stringValue("")).toList();
    }

    private Stream<JsonNode> storedErrors() {
        return JsonMapper.shared()
                .readTree(requireNonNullElse(row.errors(), "[]"))
                .valueStream();
    }

    public boolean isFinished() {
        return row.finishedAt() != null;
    }

    public String payloadJson() {
        return row.payload();
    }

    public @Nullable String resultJson() {
        return row.result();
    }

    /** Omits the payload, which must stay out of logs. */
    @Override
    public String toString() {
        return "Job %s on %s, %s after %s attempts".formatted(id(), queue(), state(), attempts());
    }
}
