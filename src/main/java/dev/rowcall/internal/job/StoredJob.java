package dev.rowcall.internal.job;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobProgress;
import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.StepInfo;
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

/** Implements {@link JobInfo} over a row, and parses the row's JSON only on demand. A controller may return it as JSON. */
@JsonIgnoreProperties("finished")
public final class StoredJob implements JobInfo {

    private final JobRow row;
    private final PayloadCodec codec;
    private final IdempotencyKeys keys;

    private final Optional<JobWait> waitingFor;

    StoredJob(JobRow row, PayloadCodec codec, IdempotencyKeys keys, Optional<JobWait> waitingFor) {
        this.keys = keys;
        this.waitingFor = waitingFor;
        this.row = row;
        this.codec = codec;
    }

    @Override
    @JsonProperty
    public long id() {
        return row.id();
    }

    @Override
    @JsonProperty
    public String idempotencyKey() {
        return keys.of(id(), createdAt(), headers());
    }

    @Override
    @JsonProperty
    public String queue() {
        return row.queue();
    }

    @Override
    @JsonProperty
    public JobState state() {
        return row.state();
    }

    @Override
    @JsonProperty
    public int priority() {
        return row.priority();
    }

    @Override
    @JsonProperty
    public int attempts() {
        return row.attempts();
    }

    @Override
    @JsonProperty
    public Map<String, String> headers() {
        return PayloadCodec.readHeaders(row.headers());
    }

    @Override
    @JsonProperty
    public Optional<String> group() {
        return Optional.ofNullable(row.constraints().group());
    }

    @Override
    @JsonProperty
    public Optional<String> debounce() {
        return Optional.ofNullable(row.constraints().debounce());
    }

    @Override
    @JsonProperty
    public Optional<String> unique() {
        return Optional.ofNullable(row.constraints().unique());
    }

    @Override
    @JsonProperty
    public Optional<String> tenant() {
        return Optional.ofNullable(row.constraints().tenant());
    }

    @Override
    @JsonProperty
    public List<Long> parents() {
        return Stream.concat(after().stream(), afterFinished().stream())
                .sorted()
                .toList();
    }

    /** Those of the {@link #parents} that must succeed. */
    public List<Long> after() {
        return row.constraints().after();
    }

    /** Those of the {@link #parents} that must only finish. */
    public List<Long> afterFinished() {
        return row.constraints().afterFinished();
    }

    @Override
    @JsonProperty
    public List<StepInfo> steps() {
        return shownSteps().stream().map(ShownStep::info).toList();
    }

    /** The {@link #steps}, with their results. */
    public List<ShownStep> shownSteps() {
        return elements(row.steps()).map(ShownStep::read).toList();
    }

    @Override
    @JsonProperty
    public Optional<JobWait> waitingFor() {
        return waitingFor;
    }

    @Override
    @JsonProperty
    public Optional<JobProgress> progress() {
        return Optional.ofNullable(row.progress());
    }

    @Override
    @JsonProperty
    public Instant createdAt() {
        return row.createdAt();
    }

    @Override
    @JsonProperty
    public Instant runAt() {
        return row.runAt();
    }

    @Override
    @JsonProperty
    public Optional<Instant> expireAt() {
        return Optional.ofNullable(row.constraints().expireAt());
    }

    @Override
    @JsonProperty
    public Optional<Instant> startedAt() {
        return Optional.ofNullable(row.startedAt());
    }

    @Override
    @JsonProperty
    public Optional<Instant> finishedAt() {
        return Optional.ofNullable(row.finishedAt());
    }

    @Override
    @JsonProperty
    public Optional<String> worker() {
        return Optional.ofNullable(row.worker());
    }

    @Override
    @JsonProperty
    public List<JobError> errors() {
        return elements(row.errors()).map(StoredError::read).toList();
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
        return elements(row.errors())
                .map(error -> error.path("trace").stringValue(""))
                .toList();
    }

    private static Stream<JsonNode> elements(@Nullable String array) {
        return JsonMapper.shared().readTree(requireNonNullElse(array, "[]")).valueStream();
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
