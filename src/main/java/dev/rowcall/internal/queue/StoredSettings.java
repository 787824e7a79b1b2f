package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.QueueProperties;
import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.settings.StartRefused;
import dev.rowcall.internal.store.QueueRows;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/** A copy of the queues' settings as the database has them, which is how all replicas come to follow the same ones. */
public final class StoredSettings {
    /** How often they are read again when no signal says so. */
    public static final Duration PERIOD = Duration.ofSeconds(10);

    /** Between them these undo every link to another queue, the one whose loss costs least first. */
    private static final List<Map<String, ?>> CUTS = List.of(
            Map.of("events", Map.of("topic", "none")), Map.of("topics", List.of()), Map.of("deadLetterQueue", "none"));

    private final ReentrantLock reading = new ReentrantLock();
    private final QueueRows rows;
    private final QueueSettings defaults;
    private final Runnable onChange;
    private volatile Map<String, QueueSettings> own = Map.of();
    private volatile Map<String, QueueSettings> byQueue = Map.of();
    private volatile Map<String, QueueRows.QueueRow> rowByQueue = Map.of();

    private volatile List<String> moving = List.of();

    StoredSettings(QueueRows rows, QueueSettings defaults, Runnable onChange) {
        this.onChange = onChange;
        this.rows = rows;
        this.defaults = defaults;
    }

    /** A queue that no process has handled or named follows this process's defaults. */
    public QueueSettings of(String queue) {
        return byQueue.getOrDefault(queue, defaults);
    }

    public QueueSettings defaults() {
        return defaults;
    }

    /** Empty for a queue that did not exist when they were last read. */
    public Optional<QueueRows.QueueRow> row(String queue) {
        return Optional.ofNullable(rowByQueue.get(queue));
    }

    public boolean isPaused(String queue) {
        return row(queue).map(QueueRows.QueueRow::paused).orElse(false);
    }

    /** The queues whose jobs a task is moving, and that are not paused. */
    List<String> moving() {
        return moving;
    }

    long revision(String queue) {
        return row(queue).map(QueueRows.QueueRow::revision).orElse(0L);
    }

    /** The names, in camel case, of the settings that an operator has overridden. */
    public List<String> overridden(String queue) {
        return row(queue)
                .map(QueueRows.QueueRow::overrides)
                .map(QueueRows::given)
                .orElse(List.of());
    }

    /** Those of every queue that existed when they were last read. */
    public Map<String, QueueSettings> all() {
        return byQueue;
    }

    /** Replaces the configured settings of these queues, which this process handles or names. */
    public void store(Map<String, QueueSettings> configured) {
        own = configured;
        try {
            rows.configure(configured);
        } catch (QueueRows.EndlessLoop e) {
            throw new StartRefused("The queues' settings " + e.getMessage(), e);
        }
        refresh();
    }

    /** Keeps a queue in existence while all its jobs are with consumers, where no search by name would find them. */
    public void name(String queue) {
        if (row(queue).map(QueueRows.QueueRow::createdAt).isEmpty()) {
            rows.name(queue);
            refresh();
        }
    }

    /** Reads them again, and returns those of every queue that exists. */
    public Map<String, QueueSettings> refresh() {
        reading.lock();
        try {
            List<QueueRows.QueueRow> stored = rows.all();
            Map<String, QueueSettings> deleted = new HashMap<>(own);
            stored.stream().filter(row -> row.configured() != null).forEach(row -> deleted.remove(row.name()));
            if (!deleted.isEmpty()) {
                // A queue that was deleted under its handler must not fall back from one attempt to ten, say.
                restore(deleted);
                stored = rows.all();
            }
            Map<String, QueueSettings> before = byQueue;
            byQueue = stored.stream().collect(Collectors.toMap(QueueRows.QueueRow::name, this::inForce));
            rowByQueue = stored.stream().collect(Collectors.toMap(QueueRows.QueueRow::name, row -> row));
            moving = stored.stream()
                    .filter(row -> row.moving() && !row.paused())
                    .map(QueueRows.QueueRow::name)
                    .toList();
            if (!byQueue.equals(before)) {
                onChange.run();
            }
            return byQueue;
        } finally {
            reading.unlock();
        }
    }

    /** An override that went with the queue may have been all that kept its settings from forming a loop. */
    private void restore(Map<String, QueueSettings> deleted) {
        for (Map<String, ?> cut : CUTS) {
            try {
                rows.configure(deleted);
                return;
            } catch (QueueRows.EndlessLoop e) {
                LoggerFactory.getLogger(StoredSettings.class)
                        .error(
                                "The deleted queues {} are restored without {}, for their settings {}",
                                deleted.keySet(),
                                cut.keySet(),
                                e.getMessage());
                deleted.replaceAll((queue, settings) -> settings.with(QueueProperties.of(cut)));
            }
        }
        rows.configure(deleted);
    }

    private QueueSettings inForce(QueueRows.QueueRow row) {
        QueueSettings mine = own.get(row.name());
        QueueSettings settings = row.configured() == null ? defaults : defaults.with(row.configured());
        settings = mine == null ? settings : settings.with(mine.local());
        return row.overrides() == null ? settings : settings.with(row.overrides());
    }
}
