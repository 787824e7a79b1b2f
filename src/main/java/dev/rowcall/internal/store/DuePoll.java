package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.springframework.dao.QueryTimeoutException;

/** One poll of several queues. The dead index entries of one queue cannot delay the others for long. */
final class DuePoll {

    /** A search is tried from the top of the index, then from the cursor, and then from the present time. */
    private static final int TRIES = 3;

    /** Fewer idle queues than this are not worth a statement of their own. */
    private static final int MANY_QUEUES = 10;

    private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long SLOW_NANOS_PER_QUEUE = TimeUnit.MICROSECONDS.toNanos(20);

    private final DueTimeStore dueTimes;
    private final Map<String, ScanCursor> cursors;

    DuePoll(DueTimeStore dueTimes, Map<String, ScanCursor> cursors) {
        this.dueTimes = dueTimes;
        this.cursors = cursors;
    }

    List<DueTimeStore.Peek> run() {
        advanceTableScan();
        List<DueTimeStore.Peek> peeks = new ArrayList<>();
        Set<String> stillIdle = findStillIdle(peeks);
        List<DueTimeStore.Search> searches = new ArrayList<>();
        cursors.forEach((queue, cursor) -> {
            if (!stillIdle.contains(queue)) {
                searches.add(cursor.beginPoll(queue));
            }
        });
        for (DueTimeStore.Peek peek : peekAtAll(searches)) {
            ScanCursor cursor = cursorOf(peek.queue());
            cursor.endPoll(peek);
            peeks.add(cursor.scanPage().isPresent() ? peek.unfinished() : peek);
        }
        return peeks;
    }

    /** Checks the idle queues at a twentieth of a peek's cost. Adds a peek for each that has a job scheduled. */
    private Set<String> findStillIdle(List<DueTimeStore.Peek> peeks) {
        List<String> idle = cursors.keySet().stream()
                .filter(queue -> cursorOf(queue).isIdle())
                .toList();
        if (idle.size() < MANY_QUEUES) {
            return Set.of();
        }
        long start = System.nanoTime();
        Map<String, Duration> firstDue;
        try {
            firstDue = dueTimes.firstDue(idle);
        } catch (QueryTimeoutException e) {
            return Set.of();
        }
        if (System.nanoTime() - start > SLOW_NANOS + SLOW_NANOS_PER_QUEUE * idle.size()) {
            // Other processes may have left dead entries in a queue. Only its own peek shows which.
            return Set.of();
        }
        Set<String> stillIdle = new HashSet<>(idle);
        firstDue.forEach((queue, dueIn) -> {
            if (dueIn.isNegative() || dueIn.isZero()) {
                stillIdle.remove(queue);
            } else {
                peeks.add(DueTimeStore.Peek.ofScheduled(queue, dueIn));
            }
        });
        return stillIdle;
    }

    private List<DueTimeStore.Peek> peekAtAll(List<DueTimeStore.Search> searches) {
        if (searches.size() <= 1) {
            return peekAtEach(searches);
        }
        try {
            return dueTimes.peek(searches);
        } catch (QueryTimeoutException e) {
            // The error does not say which queue was slow.
            return peekAtEach(searches);
        }
    }

    private List<DueTimeStore.Peek> peekAtEach(List<DueTimeStore.Search> searches) {
        return searches.stream().map(search -> peekAt(search.queue())).toList();
    }

    private DueTimeStore.Peek peekAt(String queue) {
        ScanCursor cursor = cursorOf(queue);
        long start = System.nanoTime();
        for (int tries = 1; ; tries++) {
            try {
                return dueTimes.peek(List.of(cursor.search(queue))).get(0);
            } catch (QueryTimeoutException e) {
                if (tries == TRIES) {
                    throw e;
                }
                cursor.timedOut(Duration.ofNanos(System.nanoTime() - start), dueTimes.now());
            }
        }
    }

    /** Advances the table scan that is furthest behind by one batch. Scans at the same page share the batch. */
    private void advanceTableScan() {
        OptionalLong page = cursors.values().stream()
                .flatMapToLong(cursor -> cursor.scanPage().stream())
                .min();
        if (page.isEmpty()) {
            return;
        }
        List<DueTimeStore.Search> searches = cursors.entrySet().stream()
                .filter(scanning -> scanning.getValue().scanPage().equals(page))
                .map(scanning -> scanning.getValue().search(scanning.getKey()))
                .toList();
        long start = System.nanoTime();
        OptionalLong next = dueTimes.scan(
                searches, page.getAsLong(), head -> cursorOf(head.queue()).foundByScan(head));
        Duration cost = Duration.ofNanos(System.nanoTime() - start);
        searches.forEach(search -> cursorOf(search.queue()).scanned(next, cost));
    }

    private ScanCursor cursorOf(String queue) {
        return requireNonNull(cursors.get(queue));
    }
}
