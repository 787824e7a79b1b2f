package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import dev.rowcall.ParentCounts;
import dev.rowcall.Steps;
import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.job.IdempotencyKeys;
import dev.rowcall.internal.ordering.Dependencies;
import dev.rowcall.internal.payload.PayloadCodec;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** An attempt as its handler sees it. */
final class RunningJob implements Job<Object> {

    private final Attempt attempt;
    private final Supplier<Object> payload;
    private final Services services;
    private final BiConsumer<Attempt, Runnable> completion;
    private boolean hasGivenPayload;
    private @Nullable Checkpoints checkpoints;
    private volatile @Nullable JobSteps steps;

    RunningJob(Attempt attempt, Supplier<Object> payload, Services services, BiConsumer<Attempt, Runnable> completion) {
        this.attempt = attempt;
        this.payload = payload;
        this.services = services;
        this.completion = completion;
    }

    Attempt source() {
        return attempt;
    }

    boolean hasGivenPayload() {
        return hasGivenPayload;
    }

    @Override
    public long id() {
        return attempt.claim().id();
    }

    @Override
    public String idempotencyKey() {
        return services.keys().of(attempt.job());
    }

    @Override
    public String queue() {
        return attempt.claim().queue();
    }

    @Override
    public Object payload() {
        hasGivenPayload = true;
        return payload.get();
    }

    @Override
    public int attempt() {
        return attempt.claim().attempt();
    }

    @Override
    public boolean isLastAttempt() {
        return services.policy().isLastAttempt(attempt.claim());
    }

    @Override
    public Optional<String> tenant() {
        return Optional.ofNullable(attempt.job().tenant());
    }

    @Override
    public Map<String, String> headers() {
        return PayloadCodec.readHeaders(attempt.job().headers());
    }

    @Override
    public void result(@Nullable Object value) {
        if (attempt.hasCommitted()) {
            throw new IllegalStateException(
                    "Job " + id() + " is already completed. Set its result before or inside completeWith.");
        }
        requireOutsideStep("job.result");
        attempt.setResult(
                value == null ? null : services.codec().write("result", value).json());
    }

    @Override
    public void completeWith(Runnable writes) {
        if (attempt.isCompleting()) {
            throw new IllegalStateException(
                    "Job " + id() + " is already completed. Call completeWith once, as the last step.");
        }
        requireOutsideStep("job.completeWith");
        attempt.requireNotStopped();
        completion.accept(attempt, writes);
    }

    @Override
    public Steps steps() {
        Handler handler = attempt.queue().handler();
        if (handler.transactional()) {
            throw new IllegalStateException(
                    ("The handler of '%s' is @Transactional, so its steps could not commit one by one."
                                    + " Remove @Transactional, and make the writes in steps.runInTransaction.")
                            .formatted(queue()));
        }
        if (handler.batched()) {
            throw new IllegalStateException(
                    ("The handler of '%s' takes batches, in which one job cannot sleep or resume by itself."
                                    + " To use steps, implement JobHandler instead.")
                            .formatted(queue()));
        }
        JobSteps current = steps;
        if (current == null) {
            JobSteps.requireNoTransaction();
            current = new JobSteps(attempt, services.steps(), services.stepTransactions(), services.codec());
            steps = current;
        }
        return current;
    }

    /** Begins a new run of the steps, for advice that calls the handler again within one attempt. */
    void restartSteps() {
        attempt.requireNotStopped();
        steps = null;
    }

    @Override
    public ParentCounts parentCounts() {
        return services.dependencies().parentCounts(id());
    }

    @Override
    public <T> Map<Long, T> parentResults(Class<T> type) {
        return services.dependencies().parentResults(id(), type);
    }

    @Override
    public void progress(double fraction, String note) {
        services.progress().progress(attempt.claim(), fraction, note);
    }

    @Override
    public void checkpoint(Object state) {
        checkpoints().set(services.codec().write("checkpoint", state).json());
    }

    @Override
    public <T> Optional<T> lastCheckpoint(Class<T> type) {
        return checkpoints().last().map(services.codec().readerFor(ResolvableType.forClass(type))::read);
    }

    private void requireOutsideStep(String method) {
        JobSteps current = steps;
        if (current != null) {
            current.requireOutsideStep(method);
        }
    }

    private synchronized Checkpoints checkpoints() {
        if (checkpoints == null) {
            checkpoints = services.progress().checkpointsOf(attempt);
        }
        return checkpoints;
    }

    /** Omits the payload, which must stay out of logs. */
    @Override
    public String toString() {
        return "Job %s on %s, attempt %s".formatted(id(), queue(), attempt());
    }

    /** The beans that a job's methods call. */
    record Services(
            PayloadCodec codec,
            IdempotencyKeys keys,
            ProgressService progress,
            Dependencies dependencies,
            RetryPolicy policy,
            StepRecorder steps,
            StepTransactions stepTransactions) {}
}
