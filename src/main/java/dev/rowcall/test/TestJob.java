package dev.rowcall.test;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.FailedJob;
import dev.rowcall.Job;
import dev.rowcall.JobError;
import dev.rowcall.JobProgress;
import dev.rowcall.ParentCounts;
import dev.rowcall.Steps;
import dev.rowcall.internal.job.IdempotencyKeys;
import dev.rowcall.internal.job.JobValidator;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A job to pass to a handler in a unit test. It needs no Spring context and no database.
 *
 * @param <P> the payload's class
 */
public final class TestJob<P> implements Job<P> {

    private final P payload;
    private final Map<String, String> headers = new HashMap<>();
    private long id = 1;
    private @Nullable String idempotencyKey;
    private String queue = "test";
    private int attempt = 1;
    private boolean lastAttempt;
    private @Nullable String tenant;
    private @Nullable Object result;
    private boolean completed;
    private final Map<Long, Object> parentResults = new TreeMap<>();
    private @Nullable Object checkpoint;
    private @Nullable JobProgress progress;
    private @Nullable ParentCounts parentCounts;
    private final Map<String, Optional<Object>> stepResults = new LinkedHashMap<>();
    private final Map<String, Object> signals = new HashMap<>();
    private @Nullable TestSteps steps;

    private TestJob(P payload) {
        this.payload = payload;
    }

    /** Creates the first attempt of a job with the id 1, on the queue {@code test}. */
    public static <P> TestJob<P> of(P payload) {
        return new TestJob<>(payload);
    }

    public TestJob<P> withId(long id) {
        this.id = id;
        return this;
    }

    /** Sets the idempotency key. By default, two test jobs have the same key if they have the same id. */
    public TestJob<P> withIdempotencyKey(String key) {
        this.idempotencyKey = key;
        return this;
    }

    public TestJob<P> withQueue(String queue) {
        this.queue = queue;
        return this;
    }

    public TestJob<P> withAttempt(int attempt) {
        this.attempt = attempt;
        return this;
    }

    public TestJob<P> withLastAttempt(boolean last) {
        this.lastAttempt = last;
        return this;
    }

    public TestJob<P> withTenant(String tenant) {
        this.tenant = tenant;
        return this;
    }

    public TestJob<P> withHeader(String name, String value) {
        headers.put(name, value);
        return this;
    }

    /** Adds a parent's result. The value is not converted, so it must be of the class that the handler asks for. */
    public TestJob<P> withParentResult(long parent, Object value) {
        parentResults.put(parent, value);
        return this;
    }

    /** Sets the counts of the parents. By default, each parent that has a result counts as succeeded. */
    public TestJob<P> withParentCounts(ParentCounts counts) {
        parentCounts = counts;
        return this;
    }

    /** Gives the job a signal, of the class that the handler asks for. A wait for any other signal times out at once. */
    public TestJob<P> withSignal(String name, Object value) {
        signals.putIfAbsent(name, requireNonNull(value, "value"));
        return this;
    }

    /** Sets a step's result, as if an earlier run had finished that step. */
    public TestJob<P> withStepResult(String name, @Nullable Object value) {
        stepResults.put(name, Optional.ofNullable(value));
        return this;
    }

    /** Returns the names of the finished steps, in order. */
    public List<String> finishedSteps() {
        return List.copyOf(stepResults.keySet());
    }

    /**
     * Returns steps that run in memory and without a transaction. A sleep returns at once. Each call begins a new run, in
     * which the finished steps return their results, so you can pass this job to the handler again.
     */
    @Override
    public Steps steps() {
        if (steps == null || !steps.rules().isInsideStep()) {
            steps = new TestSteps(stepResults, signals, this::requireOpen);
        }
        return steps;
    }

    @Override
    public ParentCounts parentCounts() {
        return requireNonNullElse(parentCounts, new ParentCounts(0, parentResults.size(), 0, 0));
    }

    /** Sets the checkpoint, as if an earlier attempt had stored it. */
    public TestJob<P> withCheckpoint(Object state) {
        checkpoint = state;
        return this;
    }

    /** Returns this job as {@code onFailure} would get it after this error. */
    public FailedJob<P> failedWith(JobError error) {
        return new Failed<>(id, queue, payload, headers(), tenant(), error);
    }

    /** Returns the progress that the handler last reported. */
    public Optional<JobProgress> progress() {
        return Optional.ofNullable(progress);
    }

    @Override
    public void progress(double fraction, String note) {
        progress = JobValidator.progress(fraction, note);
    }

    @Override
    public <T> Map<Long, T> parentResults(Class<T> type) {
        Map<Long, T> results = new LinkedHashMap<>();
        parentResults.forEach((parent, value) -> results.put(parent, type.cast(value)));
        return results;
    }

    @Override
    public void checkpoint(Object state) {
        requireOpen();
        checkpoint = state;
    }

    @Override
    public <T> Optional<T> lastCheckpoint(Class<T> type) {
        return Optional.ofNullable(checkpoint).map(type::cast);
    }

    /** Returns the result that the handler set, or null if it set none. */
    public @Nullable Object result() {
        return result;
    }

    @Override
    public void result(@Nullable Object value) {
        requireOpen();
        requireOutsideStep("job.result");
        result = value;
    }

    /** Runs the writes without a transaction, and marks the job as completed. */
    @Override
    public void completeWith(Runnable writes) {
        requireOpen();
        requireOutsideStep("job.completeWith");
        writes.run();
        completed = true;
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public String idempotencyKey() {
        return requireNonNullElse(idempotencyKey, IdempotencyKeys.of(new UUID(0, 0), id, Instant.EPOCH, headers));
    }

    @Override
    public String queue() {
        return queue;
    }

    @Override
    public P payload() {
        return payload;
    }

    @Override
    public int attempt() {
        return attempt;
    }

    @Override
    public boolean isLastAttempt() {
        return lastAttempt;
    }

    @Override
    public Optional<String> tenant() {
        return Optional.ofNullable(tenant);
    }

    @Override
    public Map<String, String> headers() {
        return Map.copyOf(headers);
    }

    private void requireOutsideStep(String method) {
        if (steps != null) {
            steps.rules().requireOutside(method);
        }
    }

    private void requireOpen() {
        if (completed) {
            throw new IllegalStateException(
                    "Job " + id + " is already completed. completeWith must be the handler's last step.");
        }
    }

    private record Failed<P>(
            long id, String queue, P payload, Map<String, String> headers, Optional<String> tenant, JobError error)
            implements FailedJob<P> {}
}
