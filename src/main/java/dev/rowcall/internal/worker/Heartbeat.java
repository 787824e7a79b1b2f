package dev.rowcall.internal.worker;

import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.FailureLog;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ClaimTokens;
import dev.rowcall.internal.store.WorkerStatus;
import dev.rowcall.internal.store.WorkerStore;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;

/**
 * Keeps this process's row in the table {@code worker} fresh, and has the jobs of silent workers rescued. It has a thread and a
 * connection of its own, so that no other work can make this process look dead.
 */
final class Heartbeat {

    private static final int BEATS_IN_A_LEASE = 5;

    private final Set<WorkerId> silent = ConcurrentHashMap.newKeySet();
    private final WorkerId me;
    private final ClaimTokens tokens;
    private final WorkerStore workers;
    private final JobRescuer rescuer;
    private final Supplier<WorkerStatus> status;
    private final QueueSettingsCache settings;
    private final RowcallProperties properties;
    private final FailureLog failureLog;
    private final BackgroundThread thread;
    private final CoalescingTask beats;
    private final CoalescingTask rescues;

    Heartbeat(
            WorkerId me,
            ClaimTokens tokens,
            WorkerStore workers,
            JobRescuer rescuer,
            Supplier<WorkerStatus> status,
            QueueSettingsCache settings,
            RowcallProperties properties,
            FailureLog failureLog,
            BackgroundThreads threads,
            BackgroundThread recovery) {
        this.me = me;
        this.tokens = tokens;
        this.workers = workers;
        this.rescuer = rescuer;
        this.status = status;
        this.settings = settings;
        this.properties = properties;
        this.failureLog = failureLog;
        this.thread = threads.start("heartbeat", Duration.ofSeconds(2));
        this.beats = thread.task(Duration.ZERO, this::beat);
        this.rescues = recovery.task(Duration.ZERO, this::rescue);
    }

    static Duration period(RowcallProperties properties) {
        return properties.worker().lease().dividedBy(BEATS_IN_A_LEASE);
    }

    /** Beats once before anything else starts: until the database knows this worker, its claims get nothing. */
    @PostConstruct
    void start() {
        try {
            beat();
        } catch (DataAccessException e) {
            failureLog.report("The first heartbeat", e);
            beats.trigger();
        }
    }

    /** The {@link Worker} must have stopped before this. Without heartbeats, its running jobs would go to other workers. */
    @PreDestroy
    void stop() {
        thread.closeAfter(() -> rescuer.leave(me));
    }

    private void beat() {
        beats.triggerIn(period(properties));
        for (WorkerStore.Peer peer : workers.beat(me, properties.worker().lease(), tokens, status.get())) {
            // This process can vouch for a peer's silence only if it beats at least as often as that peer should.
            beats.triggerIn(peer.lease().dividedBy(BEATS_IN_A_LEASE));
            if (peer.silent() && silent.add(peer.id())) {
                rescues.trigger();
            }
        }
        failureLog.databaseAnswers();
    }

    private void rescue() {
        // The set is emptied before anything can fail: after an outage, only a new heartbeat may say who is silent.
        List<WorkerId> taken = List.copyOf(silent);
        taken.forEach(silent::remove);
        if (!taken.isEmpty()) {
            settings.refresh();
            taken.forEach(rescuer::recover);
        }
    }
}
