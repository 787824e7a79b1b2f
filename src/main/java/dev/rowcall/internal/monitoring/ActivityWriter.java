package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.ActivityStore;
import java.time.Duration;

/** Adds the attempts that have ended in this process to the fleet's figures. */
public final class ActivityWriter {
    public static final Duration PERIOD = Duration.ofSeconds(5);

    private final JobMeters meters;
    private final ActivityStore activity;

    public ActivityWriter(Core core) {
        this.meters = core.meters();
        this.activity = new ActivityStore(core.pool());
    }

    public void write() {
        meters.write(activity::add);
    }
}
