package dev.rowcall.internal.upkeep;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.Moves;
import dev.rowcall.internal.settings.RowcallProperties;
import dev.rowcall.internal.store.ClaimTokens;
import dev.rowcall.internal.store.Presence;
import dev.rowcall.internal.store.WorkerId;
import dev.rowcall.internal.store.Workers;
import dev.rowcall.internal.wakeup.Alarm;
import dev.rowcall.internal.wakeup.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;

/** One process's time as a member of the fleet, from its first heartbeat to its last. */
public final class Upkeep {
    private static final int BEATS_IN_A_LEASE = 5;

    private final WorkerId me = WorkerId.next();
    private final ClaimTokens tokens = new ClaimTokens();
    private final Set<WorkerId> silent = ConcurrentHashMap.newKeySet();
    private final Core core;
    private final Supplier<Presence> presence;
    private final ActivityWriter activity;
    private final Workers workers;
    private final Recovery recovery;
    private final Loop heartbeats;
    private final Loop rescues;
    private final Loop lapses;
    private final Loop chores;
    private final Loop schedules;
    private final List<Runnable> unsubscribes = new ArrayList<>();
    private final Alarm beats;
    private final Alarm recoveries;

    private Upkeep(Core core, Supplier<Presence> presence) {
        this.core = core;
        this.presence = presence;
        this.activity = new ActivityWriter(core);
        this.workers = new Workers(core.pool());
        this.recovery = Recovery.on(core);
        // Apart, so that nothing can make this process look dead, and no bulk work delays a recovery or a tick.
        this.schedules = core.loops().start("schedules");
        this.heartbeats = core.loops().start("heartbeat");
        this.rescues = core.loops().start("recovery");
        this.lapses = core.loops().start("lapses");
        this.chores = core.loops().start("upkeep");
        this.beats = heartbeats.alarm(Duration.ZERO, this::beat);
        this.recoveries = rescues.alarm(Duration.ZERO, this::recover);
    }

    public static Upkeep start(Core core, Supplier<Presence> presence) {
        core.pool().keepOpen();
        Upkeep upkeep = new Upkeep(core, presence);
        try {
            // Until the database knows this process, its claims get nothing.
            upkeep.beat();
        } catch (DataAccessException e) {
            core.loops().failureLog().report("The first heartbeat", e);
            upkeep.beats.ring();
        }
        new Lapses(core, upkeep.lapses).start();
        new Retention(core, upkeep.chores).start();
        new Expiry(core, upkeep.chores).start();
        upkeep.unsubscribes.add(new DeletionRepair(core, upkeep.chores).start());
        new Sweeper(core, upkeep.chores).start();
        upkeep.chores.every(Duration.ofMillis(250), new Moves(core)::step);
        upkeep.chores.every(ActivityWriter.PERIOD, upkeep.activity::write);

        upkeep.unsubscribes.add(core.unblocking()
                .watch(upkeep.rescues, core.properties().worker().pollInterval()));
        return upkeep;
    }

    public void startSchedules() {
        unsubscribes.add(new Ticker(core, schedules).start());
    }

    public static Duration heartbeatPeriod(RowcallProperties properties) {
        return properties.worker().lease().dividedBy(BEATS_IN_A_LEASE);
    }

    public WorkerId id() {
        return me;
    }

    public ClaimTokens tokens() {
        return tokens;
    }

    /** Stop the worker first: without heartbeats, its running jobs would go to others. */
    public void stop() {
        unsubscribes.forEach(Runnable::run);
        schedules.stop(Duration.ofMillis(250));
        chores.stopAfter(activity::write, Duration.ofMillis(250));
        lapses.stop(Duration.ofMillis(100));
        rescues.stop(Duration.ofMillis(150));
        heartbeats.stopAfter(() -> recovery.leave(me), Duration.ofSeconds(2));
    }

    private void beat() {
        beats.ringIn(heartbeatPeriod(core.properties()));
        for (Workers.Peer peer : workers.beat(me, core.properties().worker().lease(), tokens, presence.get())) {
            // It can vouch for a peer's silence only by beating at that peer's pace.
            beats.ringIn(peer.lease().dividedBy(BEATS_IN_A_LEASE));
            if (peer.silent() && silent.add(peer.id())) {
                recoveries.ring();
            }
        }
        core.loops().failureLog().databaseAnswers();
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
