package dev.rowcall.internal.queue;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.QueueRows;
import java.util.Map;
import java.util.stream.Collectors;

/** A copy of the queues' settings as the database has them, which is how all replicas come to follow the same ones. */
public final class StoredSettings {

    private final QueueRows rows;
    private final QueueSettings defaults;
    private volatile Map<String, QueueSettings> byQueue = Map.of();

    StoredSettings(QueueRows rows, QueueSettings defaults) {
        this.rows = rows;
        this.defaults = defaults;
    }

    /** A queue that no process has handled or named follows this process's defaults. */
    public QueueSettings of(String queue) {
        return byQueue.getOrDefault(queue, defaults);
    }

    QueueSettings of(QueueRows.QueueRow row) {
        return requireNonNullElse(row.configured(), defaults);
    }

    /** Replaces the stored settings of these queues. */
    public void store(Map<String, QueueSettings> configured) {
        rows.configure(configured);
        refresh();
    }

    /** Reads them again, and returns those of every queue that exists. */
    public Map<String, QueueSettings> refresh() {
        byQueue = rows.all().stream().collect(Collectors.toMap(QueueRows.QueueRow::name, this::of));
        return byQueue;
    }
}
