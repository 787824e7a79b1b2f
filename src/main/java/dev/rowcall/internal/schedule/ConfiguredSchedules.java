package dev.rowcall.internal.schedule;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.ScheduleStore;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** Stores the schedules of this process's configuration. */
public final class ConfiguredSchedules {

    private final Core core;
    private final ScheduleStore rows;
    private final ScheduleService schedules;
    private final Map<String, ScheduleProperties> active = new TreeMap<>();
    private final long set;

    public ConfiguredSchedules(Core core) {
        this.core = core;
        this.rows = new ScheduleStore(core.pool());
        this.schedules = new ScheduleService(core);
        this.set = setOf(core.properties());
        try {
            activeNames(core.properties())
                    .forEach(name -> active.put(
                            name,
                            schedules.asStored(
                                    requireNonNull(core.properties().schedules().get(name)))));
        } catch (ValidationException e) {
            throw new ConfigurationException("Under rowcall.schedules, a " + e.getMessage(), e);
        }
    }

    /** Stands for the schedules that are on. It is the same in every process that has the same, and 0 for none. */
    public static long setOf(RowcallProperties properties) {
        List<String> names = activeNames(properties);
        return names.isEmpty()
                ? 0
                : UUID.nameUUIDFromBytes(names.toString().getBytes(StandardCharsets.UTF_8))
                        .getLeastSignificantBits();
    }

    /** Those that are not switched off. */
    public Map<String, ScheduleProperties> active() {
        return active;
    }

    public void storeAtStart(long processId) {
        schedules.store(active, set);
        rows.forgetRemoved(
                set,
                core.properties().schedules().keySet().stream()
                        .filter(name -> !active.containsKey(name))
                        .toList(),
                processId);
    }

    /** Makes those again that were deleted, and undoes the definitions of processes that have stopped. */
    public void storeChanged(long processId) {
        if (!active.isEmpty()) {
            schedules.store(rows.outdated(processId, set), set);
        }
    }

    private static List<String> activeNames(RowcallProperties properties) {
        return properties.schedules().entrySet().stream()
                .filter(named -> !named.getValue().switchedOff())
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }
}
