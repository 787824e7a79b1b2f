package dev.rowcall.internal.settings;

import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.model.StoredQueue;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.QueueStore;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;

/** A copy of the queues' settings as the database has them, which is how all replicas come to follow the same ones. */
public final class QueueSettingsCache {
    /** How often they are read again when no signal says so. */
    public static final Duration PERIOD = Duration.ofSeconds(10);

    private final QueueStore rows;
    private final PrivatePool pool;
    private final Notifier notifier;
    private final ReentrantLock reading = new ReentrantLock();
    private final QueueSettings ownDefaults;
    private volatile QueueSettings defaults;
    private volatile Map<String, QueueSettings> own = Map.of();
    private volatile Runnable restore = () -> {};
    private volatile Map<String, QueueSettings> byQueue = Map.of();
    private volatile Map<String, StoredQueue> rowByQueue = Map.of();

    private volatile Map<String, List<String>> ownSubscribers = Map.of();
    private volatile List<String> redriving = List.of();

    QueueSettingsCache(QueueStore rows, PrivatePool pool, Notifier notifier, RowcallProperties properties) {
        this.rows = rows;
        this.pool = pool;
        this.notifier = notifier;
        this.ownDefaults = QueueSettings.of(properties.defaults());
        this.defaults = ownDefaults;
    }

    /** A queue that no process has handled or named follows this process's defaults. */
    public QueueSettings of(String queue) {
        return byQueue.getOrDefault(queue, defaults);
    }

    public QueueSettings defaults() {
        return defaults;
    }

    /** Empty for a queue that did not exist when they were last read. */
    public Optional<StoredQueue> row(String queue) {
        return Optional.ofNullable(rowByQueue.get(queue));
    }

    public boolean isPaused(String queue) {
        return row(queue).map(StoredQueue::paused).orElse(false);
    }

    /** The queues whose jobs a task is moving, and that are not paused. */
    public List<String> redriving() {
        return redriving;
    }

    public long revision(String queue) {
        return row(queue).map(StoredQueue::revision).orElse(0L);
    }

    /** The names, in camel case, of the settings that an operator has overridden. */
    public List<String> overridden(String queue) {
        return row(queue).map(StoredQueue::overrides).map(QueueStore::given).orElse(List.of());
    }

    /** Those of every queue that existed when they were last read. */
    public Map<String, QueueSettings> all() {
        return byQueue;
    }

    /** Takes the settings of the queues that this process handles or names, and what to run when one's row is gone. */
    void useOwnSettings(Map<String, QueueSettings> configured, Runnable restore) {
        this.own = configured;
        this.restore = restore;
    }

    /** A queue that nobody names may be another application's, or a newer version's, so its jobs are kept as long as any asks. */
    void respectDefaultsOf(List<QueueProperties> everyonesDefaults) {
        defaults = ownDefaults.keepingAsLongAs(everyonesDefaults);
    }

    /** This process's own queues that subscribed to the topic when the settings were last read. */
    public List<String> subscribersHere(String topic) {
        return ownSubscribers.getOrDefault(topic, List.of());
    }

    /** Keeps a queue in existence while all its jobs are with consumers, where no search by name would find them. */
    public void ensureRow(String queue) {
        if (row(queue).map(StoredQueue::createdAt).isEmpty()) {
            rows.ensureRow(queue);
            refresh();
        }
    }

    /** Reads them again, and returns those of every queue that exists. */
    public Map<String, QueueSettings> refresh() {
        reading.lock();
        try {
            List<StoredQueue> stored = rows.all();
            Set<String> deleted = new HashSet<>(own.keySet());
            stored.stream().filter(row -> row.configured() != null).forEach(row -> deleted.remove(row.name()));
            if (!deleted.isEmpty()) {
                // A queue that was deleted under its handler must not fall back from one attempt to ten, say.
                restore.run();
                stored = rows.all();
            }
            Map<String, QueueSettings> before = byQueue;
            byQueue = stored.stream().collect(Collectors.toMap(StoredQueue::name, this::inForce));
            rowByQueue = stored.stream().collect(Collectors.toMap(StoredQueue::name, row -> row));
            redriving = stored.stream()
                    .filter(row -> row.redriving() && !row.paused())
                    .map(StoredQueue::name)
                    .toList();
            Map<String, List<String>> subscribers = new HashMap<>();
            own.keySet()
                    .forEach(queue -> of(queue)
                            .topics()
                            .forEach(topic -> subscribers
                                    .computeIfAbsent(topic, any -> new ArrayList<>())
                                    .add(queue)));
            ownSubscribers = subscribers;
            if (!byQueue.equals(before)) {
                notifier.pollAll();
            }
            return byQueue;
        } finally {
            reading.unlock();
        }
    }

    /** Like {@link #refresh}, for a request: however many requests come at once, they use one connection between them. */
    public Map<String, QueueSettings> refreshForRequest() {
        return pool.onMaintenanceConnection(this::refresh);
    }

    private QueueSettings inForce(StoredQueue row) {
        QueueSettings mine = own.get(row.name());
        QueueSettings settings = row.configured() == null ? defaults : defaults.with(row.configured());
        settings = mine == null ? settings : settings.with(mine.local());
        return row.overrides() == null ? settings : settings.with(row.overrides());
    }
}
