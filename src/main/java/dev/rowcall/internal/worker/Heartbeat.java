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
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;

/**
 * Renews this process's lease in the {@code worker} table, and triggers the rescue of silent workers' jobs. It has its
 * own thread and connection, so that no other work can make this process look dead.
 */
final class Heartbeat {

    private static final int BEATS_PER_LEASE = 5;

    private final Set<WorkerId> silent = ConcurrentHashMap.newKeySet();
    private final WorkerId id;
    private final ClaimTokens tokens;
    private final WorkerStore workers;
    private final JobRescuer rescuer;
    private final Supplier<WorkerStatus> status;
    private final QueueSettingsCache settings;
    private final Duration lease;
    private final FailureLog failureLog;
    private final BackgroundThread thread;
    private final CoalescingTask beatTask;
    private final CoalescingTask rescueTask;

    Heartbeat(
            WorkerId id,
            ClaimTokens tokens,
            WorkerStore workers,
            JobRescuer rescuer,
            Supplier<WorkerStatus> status,
            QueueSettingsCache settings,
            RowcallProperties properties,
            FailureLog failureLog,
            BackgroundThreads threads,
            BackgroundThread recovery) {
        this.id = id;
        this.tokens = tokens;
        this.workers = workers;
        this.rescuer = rescuer;
        this.status = status;
        this.settings = settings;
        this.lease = properties.worker().lease();
        this.failureLog = failureLog;
        this.thread = threads.start("heartbeat", Duration.ofSeconds(2));
        this.beatTask = thread.task(Duration.ZERO, this::beat);
        this.rescueTask = recovery.task(Duration.ZERO, this::rescue);
    }

    static Duration period(RowcallProperties properties) {
        return properties.worker().lease().dividedBy(BEATS_PER_LEASE);
    }

    /** Sends the first heartbeat at once. Until the database knows this worker, its claims get nothing. */
    void start() {
        try {
            beat();
        } catch (DataAccessException e) {
            failureLog.report("The first heartbeat", e);
            beatTask.trigger();
        }
    }

    /** The {@link Worker} must stop first. Without heartbeats, its running jobs would go to other workers. */
    @PreDestroy
    void stop() {
        thread.closeAfter(() -> rescuer.leave(id));
    }

    private void beat() {
        beatTask.triggerIn(lease.dividedBy(BEATS_PER_LEASE));
        for (WorkerStore.Peer peer : workers.beat(id, lease, tokens, status.get())) {
            // This process may call a peer silent only if it beats at least as often as that peer should.
            beatTask.triggerIn(peer.lease().dividedBy(BEATS_PER_LEASE));
            if (peer.silent() && silent.add(peer.id())) {
                rescueTask.trigger();
            }
        }
        failureLog.databaseAnswers();
    }

    private void rescue() {
        // The set is emptied before anything can fail: after an outage, only a new heartbeat may say who is silent.
        List<WorkerId> toRescue = List.copyOf(silent);
        toRescue.forEach(silent::remove);
        if (!toRescue.isEmpty()) {
            settings.refresh();
            toRescue.forEach(rescuer::rescue);
        }
    }
}
