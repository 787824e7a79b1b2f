package dev.rowcall.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.rowcall.QueueStats;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.DepthStore;
import dev.rowcall.internal.store.DueTimeStore;
import dev.rowcall.internal.store.ScanCursor;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.dao.QueryTimeoutException;

/** Counts queues' jobs. A cursor remembers where each queue begins, so an old snapshot does not slow the count. */
final class DepthCounter {

    /** How long a count searches for where a queue's jobs begin. The next count resumes the search. */
    private static final long SEARCH_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Map<String, ScanCursor> cursors = new ConcurrentHashMap<>();
    private final DepthStore depths;
    private final DueTimeStore dueTimes;
    private final QueueSettingsCache settings;
    private final PrivatePool pool;

    DepthCounter(
            DepthStore depths,
            DueTimeStore dueTimes,
            QueueSettingsCache settings,
            PrivatePool pool,
            Notifier notifier) {
        this.depths = depths;
        this.dueTimes = dueTimes;
        this.settings = settings;
        this.pool = pool;
        notifier.subscribe(notification -> {
            ScanCursor cursor = cursors.get(notification.queue());
            if (cursor != null && notification.kind() == Notification.Kind.READY) {
                cursor.rewind(notification.since());
            }
        });
    }

    List<QueueStats> count(Predicate<String> names) {
        return pool.onMaintenanceConnection(() -> {
            Set<String> existing = settings.refresh().keySet();
            cursors.keySet().retainAll(existing);
            Map<String, ScanCursor> chosen = existing.stream()
                    .filter(names)
                    .collect(Collectors.toMap(
                            name -> name, name -> cursors.computeIfAbsent(name, any -> ScanCursor.ofCounts())));
            return depths.count(
                    findHeads(chosen), name -> requireNonNull(chosen.get(name)).begin());
        });
    }

    private List<DueTimeStore.Peek> findHeads(Map<String, ScanCursor> chosen) {
        long start = System.nanoTime();
        List<DueTimeStore.Peek> peeks = dueTimes.poll(chosen);
        while (chosen.values().stream().anyMatch(ScanCursor::isLost)) {
            if (System.nanoTime() - start > SEARCH_NANOS) {
                throw new QueryTimeoutException(
                        "The depths are not known yet, because an old snapshot keeps millions of dead rows in the way. Ask again.");
            }
            peeks = dueTimes.poll(chosen);
        }
        return peeks;
    }
}
