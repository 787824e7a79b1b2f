package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.springframework.dao.QueryTimeoutException;

/** One look at some queues, in which the dead rows of one cannot hold up the others for long. */
final class DuePoll {

    /** From the top, from the marks, and from the present. */
    private static final int TRIES = 3;

    private final DueTimeStore dueTimes;
    private final Map<String, ScanCursor> positions;

    DuePoll(DueTimeStore dueTimes, Map<String, ScanCursor> positions) {
        this.dueTimes = dueTimes;
        this.positions = positions;
    }

    List<DueTimeStore.Peek> run() {
        scanSomePages();
        List<DueTimeStore.Search> searches = new ArrayList<>();
        positions.forEach((queue, position) -> searches.add(position.beginPoll(queue)));
        List<DueTimeStore.Peek> peeks = new ArrayList<>();
        for (DueTimeStore.Peek peek : peekAtAll(searches)) {
            ScanCursor position = positionOf(peek.queue());
            position.endPoll(peek);
            peeks.add(position.scanPage().isPresent() ? peek.unfinished() : peek);
        }
        return peeks;
    }

    private List<DueTimeStore.Peek> peekAtAll(List<DueTimeStore.Search> searches) {
        if (searches.size() <= 1) {
            return peekAtEach(searches);
        }
        try {
            return dueTimes.peek(searches);
        } catch (QueryTimeoutException e) {
            // Nothing says which queue it was.
            return peekAtEach(searches);
        }
    }

    private List<DueTimeStore.Peek> peekAtEach(List<DueTimeStore.Search> searches) {
        return searches.stream().map(search -> peekAt(search.queue())).toList();
    }

    private DueTimeStore.Peek peekAt(String queue) {
        ScanCursor position = positionOf(queue);
        long start = System.nanoTime();
        for (int tries = 1; ; tries++) {
            try {
                return dueTimes.peek(List.of(position.search(queue))).get(0);
            } catch (QueryTimeoutException e) {
                if (tries == TRIES) {
                    throw e;
                }
                position.timedOut(Duration.ofNanos(System.nanoTime() - start), dueTimes.now());
            }
        }
    }

    /** Takes the scan that is furthest behind one step on. Those that it catches up with share its steps from there. */
    private void scanSomePages() {
        OptionalLong page = positions.values().stream()
                .flatMapToLong(position -> position.scanPage().stream())
                .min();
        if (page.isEmpty()) {
            return;
        }
        List<DueTimeStore.Search> searches = positions.entrySet().stream()
                .filter(scanning -> scanning.getValue().scanPage().equals(page))
                .map(scanning -> scanning.getValue().search(scanning.getKey()))
                .toList();
        long start = System.nanoTime();
        OptionalLong next = dueTimes.scan(
                searches, page.getAsLong(), head -> positionOf(head.queue()).found(head));
        Duration cost = Duration.ofNanos(System.nanoTime() - start);
        searches.forEach(search -> positionOf(search.queue()).scanned(next, cost));
    }

    private ScanCursor positionOf(String queue) {
        return requireNonNull(positions.get(queue));
    }
}
