package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.store.ClaimedJob;
import dev.rowcall.internal.store.Claims;
import dev.rowcall.internal.store.DueTimes;
import dev.rowcall.internal.wakeup.TimeBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Where a queue's claims start looking. Every job that has run leaves a dead entry at the head of the index until vacuum
 * removes it, which an old snapshot prevents. So claims start from the top only while that is cheap, and otherwise from
 * where the last one ended; signals rewind them, and sweeps from the top find the rest on a time budget.
 *
 * <p>Times are the database's, in microseconds since 1970. Only {@link #rewind} may be called by any thread.
 */
final class Position {

    private static final Duration CHEAP = Duration.ofMillis(2);

    /** A job is stamped before it commits. Staying this far behind the clock finds most such jobs without a signal. */
    private static final long MARGIN = TimeUnit.SECONDS.toMicros(1);

    private static final List<Claims.Mark> TOP = Collections.nCopies(Claims.PRIORITIES, Claims.Mark.TOP);

    /** Highest priority first. */
    private final List<Claims.Mark> marks = new ArrayList<>(TOP);

    private final AtomicLong rewindTo = new AtomicLong(Long.MAX_VALUE);
    private final TimeBudget sweeps = new TimeBudget();
    private boolean topIsCheap = true;
    private Poll poll = Poll.FROM_THE_TOP;

    /** There may be a ready job that was due at this time. */
    void rewind(long runAt) {
        rewindTo.accumulateAndGet(Math.max(0, runAt), Math::min);
    }

    /** Where the next claim starts. */
    List<Claims.Mark> marks() {
        long runAt = rewindTo.getAndSet(Long.MAX_VALUE);
        marks.replaceAll(mark -> mark.runAt() >= runAt ? new Claims.Mark(runAt, 0) : mark);
        return topIsCheap ? TOP : marks;
    }

    void advance(Claims.Batch batch) {
        if (batch.jobs().isEmpty()) {
            return;
        }
        ClaimedJob last = batch.jobs().get(batch.jobs().size() - 1);
        Claims.Mark now = new Claims.Mark(batch.claimedAt() - MARGIN, 0);
        int reached = Claims.PRIORITIES - 1 - last.priority();
        Collections.fill(batch.drained() ? marks : marks.subList(0, reached + 1), now);
        if (!batch.drained() && last.runAt() < now.runAt()) {
            marks.set(reached, new Claims.Mark(last.runAt(), last.claim().id()));
        }
    }

    /**
     * Where the next poll starts.
     *
     * @param knownDue whether the poll need only find when the next job will be due
     */
    long pollFrom(boolean knownDue) {
        LongSummaryStatistics times =
                marks().stream().mapToLong(Claims.Mark::runAt).summaryStatistics();
        poll = topIsCheap || sweeps.allows() ? Poll.FROM_THE_TOP : knownDue ? Poll.AHEAD_ONLY : Poll.FROM_THE_MARKS;
        return switch (poll) {
            case FROM_THE_TOP -> 0;
            case FROM_THE_MARKS -> times.getMin();
            case AHEAD_ONLY -> times.getMax();
        };
    }

    void polled(DueTimes.Peek peek) {
        Claims.Mark first =
                new Claims.Mark(Math.min(requireNonNullElse(peek.dueSince(), Long.MAX_VALUE), peek.now() - MARGIN), 0);
        if (poll == Poll.FROM_THE_TOP) {
            sweeps.spend(peek.cost());
            topIsCheap = peek.cost().compareTo(CHEAP) < 0;
        }
        if (poll != Poll.AHEAD_ONLY) {
            Collections.fill(marks, first);
        }
    }

    private enum Poll {
        FROM_THE_TOP,
        FROM_THE_MARKS,
        AHEAD_ONLY
    }
}
