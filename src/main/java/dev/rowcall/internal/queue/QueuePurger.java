package dev.rowcall.internal.queue;

import dev.rowcall.JobState;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.BacklogStore;
import dev.rowcall.internal.store.HistoryStore;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Deletes the jobs that are in the given states when a purge begins. Later jobs stay, so a purge always ends. */
final class QueuePurger {

    private final BacklogStore backlog;
    private final HistoryStore history;
    private final PrivatePool pool;
    private final Notifier notifier;
    private final Unblocker unblocker;

    QueuePurger(BacklogStore backlog, HistoryStore history, PrivatePool pool, Notifier notifier, Unblocker unblocker) {
        this.backlog = backlog;
        this.history = history;
        this.pool = pool;
        this.notifier = notifier;
        this.unblocker = unblocker;
    }

    /**
     * Returns the number of jobs deleted. States are purged in the order of a job's life, so that no job moves into a
     * state that has been purged already.
     *
     * @param keepNeededResults whether to keep the succeeded jobs whose children may still run
     * @param since if given, the purge counts as having begun then, and leaves every job that has changed since
     */
    long purge(String queue, Set<JobState> states, boolean keepNeededResults, @Nullable Moment since) {
        Instant began = since == null ? pool.now() : since.time();
        long count = 0;
        if (states.contains(JobState.BLOCKED)) {
            count += purgeWaiting(queue, true, began, since, job -> true);
        }
        if (states.contains(JobState.READY) || states.contains(JobState.SCHEDULED)) {
            count += purgeWaiting(queue, false, began, since, job -> wasIn(states, job, began));
        }
        if (states.contains(JobState.RUNNING)) {
            count += backlog.purgeRunning(queue, began, since != null);
            announce(queue);
        }
        // Succeeded jobs go last, when the children that are purged too no longer need their results.
        for (JobState state : List.of(JobState.FAILED, JobState.CANCELLED, JobState.SUCCEEDED)) {
            if (states.contains(state)) {
                count += purgeFinished(
                        HistoryStore.Bucket.of(queue, state), began, state != JobState.SUCCEEDED || !keepNeededResults);
            }
        }
        announce(queue);
        return count;
    }

    private void announce(String queue) {
        notifier.send(new Notification(Notification.Kind.CANCELLED, queue, 0));
        unblocker.trigger();
    }

    private long purgeWaiting(
            String queue,
            boolean blocked,
            Instant began,
            @Nullable Moment since,
            Predicate<BacklogStore.Entry> matches) {
        AtomicLong count = new AtomicLong();
        backlog.walk(
                        queue,
                        blocked,
                        jobs -> count.addAndGet(backlog.purgeWaiting(
                                jobs.stream()
                                        .filter(job -> !job.createdAt().isAfter(began) && matches.test(job))
                                        .toList(),
                                since)))
                .finish();
        return count.get();
    }

    private static boolean wasIn(Set<JobState> states, BacklogStore.Entry job, Instant began) {
        if (job.scheduled() || !job.runAt().isAfter(began)) {
            return states.contains(job.scheduled() ? JobState.SCHEDULED : JobState.READY);
        }
        // The job has become ready since the purge began, perhaps because the job before it in its group was purged.
        return states.contains(JobState.READY)
                && states.contains(job.mayHaveBeenBlocked() ? JobState.BLOCKED : JobState.SCHEDULED);
    }

    private long purgeFinished(HistoryStore.Bucket bucket, Instant began, boolean evenIfNeeded) {
        long count = 0;
        long deleted;
        long kept;
        // The cursor skips a count of the kept jobs that finished at its time. If retention deletes one of them, the
        // cursor also skips a job that should go, so repeat the scan.
        do {
            deleted = 0;
            kept = 0;
            HistoryStore.Pruned batch = new HistoryStore.Pruned(0, 0, HistoryStore.Cursor.TOP, true);
            while (batch.hasMore()) {
                batch = history.prune(
                                List.of(new HistoryStore.Cutoff(bucket, Duration.ZERO, batch.next())),
                                began,
                                evenIfNeeded)
                        .get(0);
                deleted += batch.deleted();
                kept += batch.kept();
            }
            count += deleted;
        } while (deleted > 0 && kept > 0);
        return count;
    }
}
