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

/** Caches the queues' settings from the database, so that all replicas follow the same settings. */
public final class QueueSettingsCache {
    /** How often the settings are reloaded without a notification. */
    public static final Duration PERIOD = Duration.ofSeconds(10);

    private final QueueStore store;
    private final PrivatePool pool;
    private final Notifier notifier;
    private final ReentrantLock refreshLock = new ReentrantLock();
    private final QueueSettings ownDefaults;
    private volatile QueueSettings defaults;
    /** The settings that apply to each process separately, for the queues that this one handles or configures. */
    private volatile Map<String, QueueProperties> own = Map.of();

    private volatile Runnable restore = () -> {};
    private volatile Map<String, QueueSettings> byQueue = Map.of();
    private volatile Map<String, StoredQueue> rowByQueue = Map.of();

    private volatile Map<String, List<String>> ownSubscribers = Map.of();
    private volatile List<String> redriving = List.of();

    QueueSettingsCache(QueueStore store, PrivatePool pool, Notifier notifier, RowcallProperties properties) {
        this.store = store;
        this.pool = pool;
        this.notifier = notifier;
        this.ownDefaults = QueueSettings.of(properties.defaults());
        this.defaults = ownDefaults;
    }

    /** A queue that no process has handled or configured follows this process's defaults. */
    public QueueSettings of(String queue) {
        return byQueue.getOrDefault(queue, defaults);
    }

    /** The settings that would be in force if operators had overridden none. */
    public QueueSettings configured(String queue) {
        return row(queue).map(this::configured).orElse(defaults);
    }

    public QueueSettings defaults() {
        return defaults;
    }

    /** Empty for a queue that did not exist at the last refresh. */
    public Optional<StoredQueue> row(String queue) {
        return Optional.ofNullable(rowByQueue.get(queue));
    }

    public boolean isPaused(String queue) {
        return row(queue).map(StoredQueue::paused).orElse(false);
    }

    /** The queues that have a running redrive and are not paused. */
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

    /** The settings of every queue that existed at the last refresh. */
    public Map<String, QueueSettings> all() {
        return byQueue;
    }

    /** Sets the queues that this process handles or configures, and what to run when the row of one is gone. */
    void useOwnSettings(Map<String, QueueSettings> configured, Runnable restore) {
        this.own = configured.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, queue -> queue.getValue().local()));
        this.restore = restore;
    }

    /** An unconfigured queue may be another application's or a newer version's, so the longest retention applies. */
    void respectDefaultsOf(List<QueueProperties> everyonesDefaults) {
        defaults = ownDefaults.keepingAsLongAs(everyonesDefaults);
    }

    /** This process's own queues that subscribed to the topic at the last refresh. */
    public List<String> subscribersHere(String topic) {
        return ownSubscribers.getOrDefault(topic, List.of());
    }

    /** Gives the queue a row. Without one, a queue whose jobs are all with consumers would seem not to exist. */
    public void ensureRow(String queue) {
        if (row(queue).map(StoredQueue::createdAt).isEmpty()) {
            store.ensureRow(queue);
            refresh();
        }
    }

    /** Reloads and returns the settings of every queue that exists. */
    public Map<String, QueueSettings> refresh() {
        refreshLock.lock();
        try {
            List<StoredQueue> stored = store.all();
            Set<String> deleted = new HashSet<>(own.keySet());
            stored.stream().filter(row -> row.configured() != null).forEach(row -> deleted.remove(row.name()));
            if (!deleted.isEmpty()) {
                // A queue that is deleted while it has a handler must not fall back to the defaults.
                restore.run();
                stored = store.all();
            }
            Map<String, QueueSettings> before = byQueue;
            byQueue = stored.stream().collect(Collectors.toMap(StoredQueue::name, this::inForce));
            rowByQueue = stored.stream().collect(Collectors.toMap(StoredQueue::name, row -> row));
            redriving = stored.stream()
                    .filter(row -> row.redriving() && !row.paused())
                    .map(StoredQueue::name)
                    .toList();
            Map<String, List<String>> subscribers = new HashMap<>();
            for (String queue : own.keySet()) {
                for (String topic : of(queue).topics()) {
                    subscribers.computeIfAbsent(topic, any -> new ArrayList<>()).add(queue);
                }
            }
            ownSubscribers = subscribers;
            if (!byQueue.equals(before)) {
                notifier.pollAll();
            }
            return byQueue;
        } finally {
            refreshLock.unlock();
        }
    }

    /** Like {@link #refresh}, but concurrent requests share one connection. */
    public Map<String, QueueSettings> refreshForRequest() {
        return pool.onMaintenanceConnection(this::refresh);
    }

    private QueueSettings inForce(StoredQueue row) {
        return row.overrides() == null ? configured(row) : configured(row).with(row.overrides());
    }

    private QueueSettings configured(StoredQueue row) {
        QueueProperties mine = own.get(row.name());
        QueueSettings settings = row.configured() == null ? defaults : defaults.with(row.configured());
        return mine == null ? settings : settings.with(mine);
    }
}
