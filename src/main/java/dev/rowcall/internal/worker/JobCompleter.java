package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.attempt.OutcomeRecorder;
import dev.rowcall.internal.attempt.RecordedOutcomes;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.dao.DataAccessException;

/** Records outcomes in batches. It retries each one until the database has it, or this worker has lost the job. */
final class JobCompleter {

    private static final Duration FLUSH_GAP = Duration.ofMillis(2);
    private static final Duration WAIT_FOR_CLAIM = Duration.ofMillis(10);
    private static final Duration MAX_LOCKED_ROW_PAUSE = Duration.ofMillis(100);
    private static final int SMALL_CHARACTERS = 16 << 10;
    private static final int MAX_BATCH = 2000;
    private static final int MAX_BATCH_CHARACTERS = 4 << 20;

    /** The poller stops claiming above this backlog, because a crash would make all these finished jobs run again. */
    private static final int MAX_BACKLOG = 2 * MAX_BATCH;

    private static final long REFUSED_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final OutcomeRecorder recorder;
    private final HeldJobs held;
    private final Notifier notifier;
    private final Queue<PendingOutcome> pending = new ConcurrentLinkedQueue<>();

    /** Outcomes of jobs whose rows the database refuses to change at all. Only the flushing thread uses this list. */
    private final List<PendingOutcome> refused = new ArrayList<>();

    private final AtomicInteger backlog = new AtomicInteger();
    /** Null in the test kit, which has no background threads and calls {@link #flush} itself. */
    private final @Nullable CoalescingTask flushTask;

    /** Set until a flush succeeds, so that a locked or refusing history does not keep holding up the claims. */
    private volatile boolean hasFailedWithClaim;

    private Duration lockedRowPause = FLUSH_GAP;
    private long refusedRetriedAt = System.nanoTime();

    JobCompleter(
            OutcomeRecorder recorder,
            HeldJobs held,
            Notifier notifier,
            @Nullable @Qualifier("completer") BackgroundThread thread) {
        this.recorder = recorder;
        this.held = held;
        this.notifier = notifier;
        this.flushTask = thread == null ? null : thread.task(FLUSH_GAP, this::flushAndRepeat);
    }

    /** Ends the attempt with this outcome. Returns false if something else has already ended it. */
    boolean end(Attempt attempt, Outcome outcome) {
        if (!attempt.tryEnd()) {
            return false;
        }
        submit(attempt, outcome);
        return true;
    }

    /** Queues the outcome of an attempt for which the caller has won {@link Attempt#tryEnd}. */
    void submit(Attempt attempt, Outcome outcome) {
        backlog.incrementAndGet();
        PendingOutcome entry = new PendingOutcome(attempt, outcome);
        pending.add(entry);
        if (flushTask != null && entry.freesGlobalPlace()) {
            flushTask.triggerIn(WAIT_FOR_CLAIM);
            notifier.sendLocally(Notification.ofFreePlace(attempt.queue().name()));
        } else if (flushTask != null) {
            flushTask.trigger();
        }
    }

    /**
     * Runs a claim, which first records the successes that free places under the queue's global concurrency. A place then
     * stays empty for one commit instead of two. Whatever the claim does not record goes the usual way.
     */
    ClaimResult recordWithClaim(WorkerQueue queue, Function<Runnable, ClaimResult> claim) {
        List<PendingOutcome> remaining =
                queue.hasGlobalConcurrency() && !hasFailedWithClaim ? takeSuccessesOf(queue) : List.of();
        List<Outcome> successes =
                remaining.stream().map(PendingOutcome::outcome).toList();
        if (successes.isEmpty()) {
            return claim.apply(() -> {});
        }
        AtomicReference<RecordedOutcomes> recorded = new AtomicReference<>();
        try {
            ClaimResult result = claim.apply(() -> recorded.set(recorder.recordAtOnce(successes)));
            remaining = removeDone(
                    remaining,
                    requireNonNull(recorded.get())::has,
                    entry -> held.onRecorded(
                            entry.attempt(),
                            Outcome.Kind.SUCCEEDED,
                            !result.end().isExhausted()));
            return result;
        } catch (DataAccessException e) {
            if (recorded.get() != null) {
                throw e;
            }
            hasFailedWithClaim = true;
        } finally {
            if (pending.addAll(remaining)) {
                requireNonNull(flushTask).trigger();
            }
        }
        return claim.apply(() -> {});
    }

    boolean isBehind() {
        return backlog.get() > MAX_BACKLOG;
    }

    boolean isIdle() {
        return backlog.get() == 0;
    }

    /** Whether any outcome waits to be recorded, apart from those that the database refuses. */
    boolean hasPending() {
        return !pending.isEmpty();
    }

    /** Records one batch. Returns false if all of its outcomes must be tried again. */
    boolean flush() {
        if (System.nanoTime() - refusedRetriedAt > REFUSED_PAUSE_NANOS) {
            pending.addAll(refused);
            refused.clear();
            refusedRetriedAt = System.nanoTime();
        }
        List<PendingOutcome> batch = nextBatch();
        List<PendingOutcome> remaining = batch;
        try {
            RecordedOutcomes recorded =
                    recorder.record(batch.stream().map(PendingOutcome::outcome).toList());
            remaining = removeDone(
                    remaining,
                    recorded::has,
                    entry -> held.onRecorded(entry.attempt(), requireNonNull(recorded.kindOf(entry.claim()))));
            Predicate<Claim> stillHeld = recorder.stillHeld(
                    remaining.stream().map(PendingOutcome::claim).toList());
            remaining = removeDone(remaining, stillHeld.negate(), entry -> held.onLost(entry.attempt()));
            remaining.forEach(entry -> (recorded.wasRefused(entry.claim()) ? refused : pending).add(entry));
        } catch (Throwable thrown) {
            pending.addAll(remaining);
            throw thrown;
        }
        boolean madeProgress = remaining.size() < batch.size();
        if (madeProgress) {
            hasFailedWithClaim = false;
        }
        return madeProgress;
    }

    private void flushAndRepeat() {
        // Back off while rows are locked: briefly by another worker's claim, or for long by an uncommitted cancel.
        lockedRowPause = flush()
                ? Duration.ZERO
                : Durations.clamp(lockedRowPause.multipliedBy(2), FLUSH_GAP, MAX_LOCKED_ROW_PAUSE);
        if (!isIdle()) {
            requireNonNull(flushTask).triggerIn(lockedRowPause);
        }
    }

    private List<PendingOutcome> takeSuccessesOf(WorkerQueue queue) {
        List<PendingOutcome> taken = new ArrayList<>();
        for (PendingOutcome entry : List.copyOf(pending)) {
            // The flushing thread may take the entry first.
            if (entry.attempt().queue() == queue && entry.freesGlobalPlace() && pending.remove(entry)) {
                taken.add(entry);
            }
        }
        return taken;
    }

    private List<PendingOutcome> nextBatch() {
        List<PendingOutcome> batch = new ArrayList<>();
        long characters = 0;
        while (batch.size() < MAX_BATCH && characters < MAX_BATCH_CHARACTERS) {
            PendingOutcome next = pending.poll();
            if (next == null) {
                break;
            }
            batch.add(next);
            characters += next.characters();
        }
        return batch;
    }

    private List<PendingOutcome> removeDone(
            List<PendingOutcome> remaining, Predicate<Claim> isDone, Consumer<PendingOutcome> action) {
        List<PendingOutcome> rest = new ArrayList<>();
        for (PendingOutcome entry : remaining) {
            if (isDone.test(entry.claim())) {
                action.accept(entry);
            } else {
                rest.add(entry);
            }
        }
        backlog.addAndGet(rest.size() - remaining.size());
        return rest;
    }

    private record PendingOutcome(Attempt attempt, Outcome outcome) {

        Claim claim() {
            return attempt.claim();
        }

        /** Only a small success qualifies, so that it cannot hold up the claims of other queues. */
        boolean freesGlobalPlace() {
            return outcome.kind() == Outcome.Kind.SUCCEEDED
                    && attempt.queue().hasGlobalConcurrency()
                    && characters() < SMALL_CHARACTERS;
        }

        /** Includes the payload, because the database copies it to the history. */
        int characters() {
            return attempt.job().payload().length()
                    + (outcome.result() == null ? 0 : outcome.result().length())
                    + (outcome.error() == null ? 0 : outcome.error().length());
        }
    }
}
