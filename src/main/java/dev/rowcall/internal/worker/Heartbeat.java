package dev.rowcall.internal.worker;

import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.consumer.RedriveService;
import dev.rowcall.internal.consumer.VisibilityReaper;
import dev.rowcall.internal.maintenance.DeletionRepair;
import dev.rowcall.internal.maintenance.HistoryCleaner;
import dev.rowcall.internal.maintenance.JobExpirer;
import dev.rowcall.internal.maintenance.OrphanCleaner;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.monitoring.ActivityWriter;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.schedule.ScheduleTicker;
import dev.rowcall.internal.store.ClaimTokens;
import dev.rowcall.internal.store.WorkerStatus;
import dev.rowcall.internal.store.WorkerStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;

/** One process's time as a member of the fleet, from its first heartbeat to its last. */
public final class Heartbeat {
    private static final int BEATS_IN_A_LEASE = 5;

    private final WorkerId me = WorkerId.next();
    private final ClaimTokens tokens = new ClaimTokens();
    private final Set<WorkerId> silent = ConcurrentHashMap.newKeySet();
    private final Core core;
    private final Supplier<WorkerStatus> presence;
    private final ActivityWriter activity;
    private final WorkerStore workers;
    private final JobRescuer recovery;
    private final BackgroundThread heartbeats;
    private final BackgroundThread rescues;
    private final BackgroundThread lapses;
    private final BackgroundThread chores;
    private final BackgroundThread schedules;
    private final List<Runnable> unsubscribes = new ArrayList<>();
    private final CoalescingTask beats;
    private final CoalescingTask recoveries;

    private Heartbeat(Core core, Supplier<WorkerStatus> presence) {
        this.core = core;
        this.presence = presence;
        this.activity = new ActivityWriter(core);
        this.workers = new WorkerStore(core.pool());
        this.recovery = JobRescuer.on(core);
        // Apart, so that nothing can make this process look dead, and no bulk work delays a recovery or a tick.
        this.schedules = core.loops().start("schedules");
        this.heartbeats = core.loops().start("heartbeat");
        this.rescues = core.loops().start("recovery");
        this.lapses = core.loops().start("lapses");
        this.chores = core.loops().start("upkeep");
        this.beats = heartbeats.alarm(Duration.ZERO, this::beat);
        this.recoveries = rescues.alarm(Duration.ZERO, this::recover);
    }

    public static Heartbeat start(Core core, Supplier<WorkerStatus> presence) {
        core.pool().keepOpen();
        Heartbeat upkeep = new Heartbeat(core, presence);
        try {
            // Until the database knows this process, its claims get nothing.
            upkeep.beat();
        } catch (DataAccessException e) {
            core.loops().failureLog().report("The first heartbeat", e);
            upkeep.beats.ring();
        }
        new VisibilityReaper(core, upkeep.lapses).start();
        new HistoryCleaner(core, upkeep.chores).start();
        new JobExpirer(core, upkeep.chores).start();
        upkeep.unsubscribes.add(new DeletionRepair(core, upkeep.chores).start());
        new OrphanCleaner(core, upkeep.chores).start();
        upkeep.chores.every(Duration.ofMillis(250), new RedriveService(core)::step);
        upkeep.chores.every(ActivityWriter.PERIOD, upkeep.activity::write);

        upkeep.unsubscribes.add(core.unblocking()
                .watch(upkeep.rescues, core.properties().worker().pollInterval()));
        return upkeep;
    }

    public void startSchedules() {
        unsubscribes.add(new ScheduleTicker(core, schedules).start());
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
        for (WorkerStore.Peer peer : workers.beat(me, core.properties().worker().lease(), tokens, presence.get())) {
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
