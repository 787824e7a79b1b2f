package dev.rowcall.internal.upkeep;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.Meters;
import dev.rowcall.internal.store.Activity;
import java.time.Duration;

/** Adds the attempts that have ended in this process to the fleet's figures. */
final class ActivityWriter {
    static final Duration PERIOD = Duration.ofSeconds(5);

    private final Meters meters;
    private final Activity activity;

    ActivityWriter(Core core) {
        this.meters = core.meters();
        this.activity = new Activity(core.pool());
    }

    void write() {
        meters.write(activity::add);
    }
}
