package dev.rowcall.internal.queue;

import dev.rowcall.JobState;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.store.BacklogStore;
import dev.rowcall.internal.store.HistoryStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Deletes the jobs that are in some states when it begins. It leaves those that come later, so that it ends beside any traffic. */
final class QueuePurge {
    private final Core core;
    private final String queue;
    private final Set<JobState> states;
    private final boolean sparesResults;
    private final Instant began;
    private long count;

    /** {@code sparesResults} leaves the succeeded jobs whose children may yet run. */
    QueuePurge(Core core, String queue, Set<JobState> states, boolean sparesResults) {
        this.core = core;
        this.queue = queue;
        this.states = states;
        this.sparesResults = sparesResults;
        this.began = core.pool().now();
    }

    /** In the order of a job's life, so that none moves on to where the purge has been. */
    long run() {
        BacklogStore backlog = new BacklogStore(core.pool());
        if (states.contains(JobState.BLOCKED)) {
            purgeWaiting(backlog, true, this::wasThere);
        }
        if (states.contains(JobState.READY) || states.contains(JobState.SCHEDULED)) {
            purgeWaiting(backlog, false, job -> wasThere(job) && isMeant(job));
        }
        if (states.contains(JobState.RUNNING)) {
            count += backlog.purgeRunning(queue, began);
            announce();
        }
        // Succeeded jobs last, when the children that go too no longer need them.
        Stream.of(JobState.FAILED, JobState.CANCELLED, JobState.SUCCEEDED)
                .filter(states::contains)
                .forEach(this::purgeFinished);
        announce();
        return count;
    }

    private void announce() {
        core.signals().send(new Notification(Notification.Kind.CANCELLED, queue, 0));
        core.unblocking().soon();
    }

    private void purgeWaiting(BacklogStore backlog, boolean blocked, Predicate<BacklogStore.Seen> goes) {
        BacklogStore.Walk walk = backlog.walk(queue, blocked);
        for (List<BacklogStore.Seen> jobs = walk.next(); !jobs.isEmpty(); jobs = walk.next()) {
            count += backlog.purgeWaiting(jobs.stream().filter(goes).toList());
        }
    }

    private boolean wasThere(BacklogStore.Seen job) {
        return !job.createdAt().isAfter(began);
    }

    private boolean isMeant(BacklogStore.Seen job) {
        if (job.scheduled() || !job.runAt().isAfter(began)) {
            return states.contains(job.scheduled() ? JobState.SCHEDULED : JobState.READY);
        }
        // It has become ready since, perhaps because the job before it in its group was purged.
        return states.contains(JobState.READY) && states.contains(job.tied() ? JobState.BLOCKED : JobState.SCHEDULED);
    }

    private void purgeFinished(JobState state) {
        HistoryStore history = new HistoryStore(core.pool());
        HistoryStore.Shelf shelf = new HistoryStore.Shelf(queue, state.name().toLowerCase(Locale.ROOT));
        boolean evenIfNeeded = state != JobState.SUCCEEDED || !sparesResults;
        long deleted;
        long kept;
        // A cursor counts the jobs that it has passed. If retention deletes one that was locked, it passes one too
        // many.
        do {
            deleted = 0;
            kept = 0;
            HistoryStore.Pruned step = new HistoryStore.Pruned(0, 0, HistoryStore.Cursor.TOP, true);
            while (step.goesOn()) {
                step = history.prune(
                                List.of(new HistoryStore.Cutoff(shelf, Duration.ZERO, step.next())),
                                began,
                                evenIfNeeded)
                        .get(0);
                deleted += step.deleted();
                kept += step.kept();
            }
            count += deleted;
        } while (deleted > 0 && kept > 0);
    }
}
