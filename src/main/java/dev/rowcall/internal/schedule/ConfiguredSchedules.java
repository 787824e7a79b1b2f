package dev.rowcall.internal.schedule;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.store.ScheduleStore;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** Stores the schedules of this process's configuration. */
public final class ConfiguredSchedules {

    private final RowcallProperties properties;
    private final ScheduleStore store;
    private final ScheduleService schedules;
    private final Map<String, ScheduleProperties> active = new TreeMap<>();
    private final long fingerprint;

    public ConfiguredSchedules(RowcallProperties properties, ScheduleStore store, ScheduleService schedules) {
        this.properties = properties;
        this.store = store;
        this.schedules = schedules;
        try {
            new TreeMap<>(properties.schedules()).forEach((name, given) -> {
                if (!given.switchedOff()) {
                    active.put(name, schedules.asStored(given));
                }
            });
        } catch (ValidationException e) {
            throw new ConfigurationException("Under rowcall.schedules, a " + e.getMessage(), e);
        }
        byte[] names = active.keySet().toString().getBytes(StandardCharsets.UTF_8);
        this.fingerprint = active.isEmpty() ? 0 : UUID.nameUUIDFromBytes(names).getLeastSignificantBits();
    }

    /** Identifies the names of the active schedules, equally in every process. It is 0 if there are none. */
    public long fingerprint() {
        return fingerprint;
    }

    /** The schedules that are not switched off. */
    public Map<String, ScheduleProperties> active() {
        return active;
    }

    public void storeAtStart(long processId) {
        schedules.storeConfigured(active, fingerprint);
        store.forgetRemoved(
                fingerprint,
                properties.schedules().keySet().stream()
                        .filter(name -> !active.containsKey(name))
                        .toList(),
                processId);
    }

    /** Restores the schedules that were deleted, or that a process which has since stopped had redefined. */
    public void storeChanged(long processId) {
        if (!active.isEmpty()) {
            schedules.storeConfigured(store.outdated(processId, fingerprint), fingerprint);
        }
    }
}
