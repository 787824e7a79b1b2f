package dev.rowcall.internal.schedule;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.store.ScheduleStore;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** Stores the schedules of this process's configuration. */
public final class ConfiguredSchedules {

    private final RowcallProperties properties;
    private final ScheduleStore rows;
    private final ScheduleService schedules;
    private final Map<String, ScheduleProperties> active = new TreeMap<>();
    private final long set;

    public ConfiguredSchedules(RowcallProperties properties, ScheduleStore rows, ScheduleService schedules) {
        this.properties = properties;
        this.rows = rows;
        this.schedules = schedules;
        this.set = setOf(properties);
        try {
            activeNames(properties)
                    .forEach(name -> active.put(
                            name,
                            schedules.asStored(
                                    requireNonNull(properties.schedules().get(name)))));
        } catch (ValidationException e) {
            throw new ConfigurationException("Under rowcall.schedules, a " + e.getMessage(), e);
        }
    }

    private static long setOf(RowcallProperties properties) {
        List<String> names = activeNames(properties);
        return names.isEmpty()
                ? 0
                : UUID.nameUUIDFromBytes(names.toString().getBytes(StandardCharsets.UTF_8))
                        .getLeastSignificantBits();
    }

    /** A fingerprint of the schedules that are switched on. It is 0 for none, and equal in processes that have the same. */
    public long fingerprint() {
        return set;
    }

    /** Those that are not switched off. */
    public Map<String, ScheduleProperties> active() {
        return active;
    }

    public void storeAtStart(long processId) {
        schedules.store(active, set);
        rows.forgetRemoved(
                set,
                properties.schedules().keySet().stream()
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
