package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.attempt.OutcomeRecorder;
import dev.rowcall.internal.attempt.RecordedOutcomes;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.store.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Qualifier;

/** Records outcomes in batches, and keeps each one until the database has taken it or the job has moved on. */
final class JobCompleter {

    private static final Duration FLUSH_GAP = Duration.ofMillis(2);
    private static final Duration LONGEST_LOCKED_ROW_PAUSE = Duration.ofMillis(100);
    private static final int MAX_BATCH = 2000;
    private static final int MAX_BATCH_CHARACTERS = 4 << 20;

    /** Past this, the poller waits: the jobs are done, and a crash would have them all run again. */
    private static final int MAX_BACKLOG = 2 * MAX_BATCH;

    private static final long REFUSED_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final OutcomeRecorder settlement;
    private final HeldJobs held;
    private final Queue<Ended> pending = new ConcurrentLinkedQueue<>();

    /** Those for whose jobs the database has refused every change. Only the thread that flushes uses it. */
    private final List<Ended> refused = new ArrayList<>();

    private final AtomicInteger backlog = new AtomicInteger();
    /** Null in the test kit, which has no background threads and calls {@link #flush} itself. */
    private final @Nullable CoalescingTask flushes;

    private Duration lockedRowPause = FLUSH_GAP;
    private long refusedAt = System.nanoTime();

    JobCompleter(OutcomeRecorder settlement, HeldJobs held, @Nullable @Qualifier("completer") BackgroundThread thread) {
        this.settlement = settlement;
        this.held = held;
        this.flushes = thread == null ? null : thread.task(FLUSH_GAP, this::flushAndRepeat);
    }

    /** Ends the attempt with this outcome, unless something else has ended it. */
    boolean end(Attempt attempt, Outcome outcome) {
        if (!attempt.decide()) {
            return false;
        }
        submit(attempt, outcome);
        return true;
    }

    /** For an attempt that the caller has decided. */
    void submit(Attempt attempt, Outcome outcome) {
        backlog.incrementAndGet();
        pending.add(new Ended(attempt, outcome));
        if (flushes != null) {
            flushes.trigger();
        }
    }

    boolean isBehind() {
        return backlog.get() > MAX_BACKLOG;
    }

    boolean isIdle() {
        return backlog.get() == 0;
    }

    /** Whether there is more to record than what the database refuses. */
    boolean hasPending() {
        return !pending.isEmpty();
    }

    /** Records one batch, and says whether that moved anything on. */
    boolean flush() {
        if (System.nanoTime() - refusedAt > REFUSED_PAUSE_NANOS) {
            pending.addAll(refused);
            refused.clear();
            refusedAt = System.nanoTime();
        }
        List<Ended> batch = nextBatch();
        List<Ended> open = batch;
        try {
            RecordedOutcomes recorded =
                    settlement.record(batch.stream().map(Ended::outcome).toList());
            open = settle(
                    open,
                    recorded::has,
                    ended -> held.settle(
                            ended.attempt(),
                            requireNonNull(recorded.kindOf(ended.attempt().claim()))));
            Predicate<Claim> locked = settlement.stillHeld(
                    open.stream().map(ended -> ended.attempt().claim()).toList());
            open = settle(open, locked.negate(), ended -> held.lose(ended.attempt()));
            open.forEach(ended -> (recorded.wasRefused(ended.attempt().claim()) ? refused : pending).add(ended));
        } catch (Throwable thrown) {
            pending.addAll(open);
            throw thrown;
        }
        return open.size() < batch.size();
    }

    private void flushAndRepeat() {
        // A row may be locked: for a moment by another worker's claim, or for long by an open transaction that cancels
        // the job.
        lockedRowPause = flush()
                ? Duration.ZERO
                : Durations.clamp(lockedRowPause.multipliedBy(2), FLUSH_GAP, LONGEST_LOCKED_ROW_PAUSE);
        if (!isIdle()) {
            requireNonNull(flushes).triggerIn(lockedRowPause);
        }
    }

    private List<Ended> nextBatch() {
        List<Ended> batch = new ArrayList<>();
        long characters = 0;
        while (batch.size() < MAX_BATCH && characters < MAX_BATCH_CHARACTERS) {
            Ended next = pending.poll();
            if (next == null) {
                break;
            }
            batch.add(next);
            characters += next.characters();
        }
        return batch;
    }

    private List<Ended> settle(List<Ended> open, Predicate<Claim> isSettled, Consumer<Ended> action) {
        List<Ended> rest = new ArrayList<>();
        for (Ended ended : open) {
            if (isSettled.test(ended.attempt().claim())) {
                action.accept(ended);
            } else {
                rest.add(ended);
            }
        }
        backlog.addAndGet(rest.size() - open.size());
        return rest;
    }

    private record Ended(Attempt attempt, Outcome outcome) {

        /** The payload counts because the server copies it to the history. */
        int characters() {
            return attempt.job().payload().length()
                    + (outcome.result() == null ? 0 : outcome.result().length())
                    + (outcome.error() == null ? 0 : outcome.error().length());
        }
    }
}
