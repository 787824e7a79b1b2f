package dev.rowcall.internal.upkeep;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.settings.RowcallProperties;
import dev.rowcall.internal.store.WorkerId;
import dev.rowcall.internal.store.Workers;
import dev.rowcall.internal.wakeup.Alarm;
import dev.rowcall.internal.wakeup.Loop;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.dao.DataAccessException;

/** One process's time as a member of the fleet, from its first heartbeat to its last. */
public final class Upkeep {

    private static final int BEATS_IN_A_LEASE = 5;

    private final WorkerId me = WorkerId.next();
    private final Set<WorkerId> silent = ConcurrentHashMap.newKeySet();
    private final Core core;
    private final Workers workers;
    private final Recovery recovery;
    private final Loop heartbeats;
    private final Loop chores;
    private final Alarm recoveries;

    private Upkeep(Core core) {
        this.core = core;
        this.workers = new Workers(core.pool());
        this.recovery = Recovery.on(core);
        // A loop of their own, so that no chore can make this process look dead.
        this.heartbeats = core.loops().start("heartbeat");
        this.chores = core.loops().start("upkeep");
        this.recoveries = chores.alarm(Duration.ZERO, this::recover);
    }

    public static Upkeep start(Core core) {
        core.pool().keepOpen();
        Upkeep upkeep = new Upkeep(core);
        try {
            // Until the database knows this process, its claims get nothing.
            upkeep.beat();
        } catch (DataAccessException e) {
            core.loops().troubles().report("The first heartbeat", e);
        }
        upkeep.heartbeats.every(heartbeatPeriod(core.properties()), upkeep::beat);
        new Retention(core, upkeep.chores).start();
        return upkeep;
    }

    public static Duration heartbeatPeriod(RowcallProperties properties) {
        return properties.worker().lease().dividedBy(BEATS_IN_A_LEASE);
    }

    public WorkerId id() {
        return me;
    }

    /** Stop the worker first: without heartbeats, its running jobs would go to others. */
    public void stop() {
        chores.stop(Duration.ofMillis(500));
        heartbeats.stopAfter(() -> recovery.leave(me), Duration.ofSeconds(2));
    }

    private void beat() {
        if (silent.addAll(workers.beat(me, core.properties().worker().lease()))) {
            recoveries.ring();
        }
        core.loops().troubles().databaseAnswers();
    }

    private void recover() {
        // Taken before anything can fail: after an outage, only a new heartbeat may say who is silent.
        List<WorkerId> taken = List.copyOf(silent);
        taken.forEach(silent::remove);
        if (!taken.isEmpty()) {
            core.settings().refresh();
            taken.forEach(recovery::recover);
        }
    }
}
