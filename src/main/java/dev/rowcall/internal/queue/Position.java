package dev.rowcall.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ClaimedJob;
import dev.rowcall.internal.store.DueTimes;
import dev.rowcall.internal.store.Mark;
import dev.rowcall.internal.wakeup.TimeBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Where a search of a queue's waiting jobs starts. Every job that has run leaves a dead entry at the head of the index
 * until vacuum removes it, which an old snapshot prevents. So searches start from the top only while that is cheap, and
 * otherwise from where the last one ended; signals rewind them, and sweeps from the top find the rest on a time budget.
 *
 * <p>Times are the database's, in microseconds since 1970.
 */
public final class Position {
    /** A job is stamped before it commits. Staying this far behind the clock finds most such jobs without a signal. */
    private static final long MARGIN = TimeUnit.SECONDS.toMicros(1);

    private final Duration cheap;
    private final List<Mark> marks = new ArrayList<>(Mark.TOP);
    private final TimeBudget sweeps = new TimeBudget();
    private final List<String> served = new ArrayList<>(Collections.nCopies(Mark.PRIORITIES, ""));
    private boolean topIsCheap = true;
    private boolean sweeping;

    /** A claim and a poll may overlap, and neither may undo a rewind that came after it began. */
    private long rewoundSinceClaim = Long.MAX_VALUE;

    private long rewoundSincePoll = Long.MAX_VALUE;

    /** Searches start from the top while that takes less than this. */
    Position(Duration cheap) {
        this.cheap = cheap;
    }

    public static Position ofClaims() {
        return new Position(Duration.ofMillis(2));
    }

    /** Looks at all these queues in one statement, and moves each position to what it found. */
    public static List<DueTimes.Peek> poll(DueTimes dueTimes, Map<String, Position> positions) {
        Map<String, List<Mark>> from = new HashMap<>();
        positions.forEach((queue, position) -> from.put(queue, position.beginPoll()));
        List<DueTimes.Peek> peeks = from.isEmpty() ? List.of() : dueTimes.peek(from);
        peeks.forEach(peek -> requireNonNull(positions.get(peek.queue())).endPoll(peek));
        return peeks;
    }

    /** There may be a ready job that was due at this time. */
    public synchronized void rewind(long runAt) {
        rewoundSinceClaim = Math.min(rewoundSinceClaim, runAt);
        rewoundSincePoll = Math.min(rewoundSincePoll, runAt);
        moveBackTo(runAt);
    }

    /** Where a claim or a count that begins now starts. */
    synchronized List<Mark> begin() {
        rewoundSinceClaim = Long.MAX_VALUE;
        return topIsCheap ? Mark.TOP : List.copyOf(marks);
    }

    /** For each priority from 0, the tenant that was served last. */
    synchronized List<String> served() {
        return List.copyOf(served);
    }

    synchronized void advance(ClaimResult result) {
        if (result.served() != null) {
            // Turns are not taken in order of time, so only polls can move the marks.
            result.served().forEach(served::set);
        } else if (!result.jobs().isEmpty()) {
            ClaimedJob last = result.jobs().get(result.jobs().size() - 1);
            Mark now = new Mark(result.claimedAt() - MARGIN, 0);
            int reached = Mark.LANES - 1 - last.priority();
            boolean drained = result.end() == ClaimResult.End.DRAINED;
            Collections.fill(drained ? marks : marks.subList(0, reached + 1), now);
            if (!drained && last.runAt() < now.runAt()) {
                marks.set(reached, new Mark(last.runAt(), last.claim().id()));
            }
            moveBackTo(rewoundSinceClaim);
        }
    }

    private synchronized List<Mark> beginPoll() {
        rewoundSincePoll = Long.MAX_VALUE;
        sweeping = topIsCheap || sweeps.begin();
        return sweeping ? Mark.TOP : List.copyOf(marks);
    }

    private synchronized void endPoll(DueTimes.Peek peek) {
        if (sweeping) {
            sweeps.spent(peek.cost());
            topIsCheap = peek.cost().compareTo(cheap) < 0;
        }
        for (int i = 0; i < marks.size(); i++) {
            if (peek.heads().get(i).runAt() < marks.get(i).runAt()) {
                rewoundSinceClaim =
                        Math.min(rewoundSinceClaim, peek.heads().get(i).runAt());
            }
            marks.set(i, peek.heads().get(i));
        }
        moveBackTo(Math.min(rewoundSincePoll, peek.now() - MARGIN));
    }

    private void moveBackTo(long runAt) {
        marks.replaceAll(mark -> mark.runAt() >= runAt ? new Mark(Math.max(0, runAt), 0) : mark);
    }
}
