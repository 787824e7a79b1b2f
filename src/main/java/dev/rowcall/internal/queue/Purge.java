package dev.rowcall.internal.queue;

import dev.rowcall.JobState;
import dev.rowcall.internal.store.Backlog;
import dev.rowcall.internal.store.History;
import dev.rowcall.internal.wakeup.Signal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Deletes the jobs that are in some states when it begins. It leaves those that come later, so that it ends beside any traffic. */
final class Purge {
    private final Core core;
    private final String queue;
    private final Set<JobState> states;
    private final boolean sparesResults;
    private final Instant began;
    private long count;

    /** {@code sparesResults} leaves the succeeded jobs whose children may yet run. */
    Purge(Core core, String queue, Set<JobState> states, boolean sparesResults) {
        this.core = core;
        this.queue = queue;
        this.states = states;
        this.sparesResults = sparesResults;
        this.began = core.pool().now();
    }

    /** In the order of a job's life, so that none moves on to where the purge has been. */
    long run() {
        Backlog backlog = new Backlog(core.pool());
        if (states.contains(JobState.BLOCKED)) {
            backlog.walk(
                    queue,
                    true,
                    jobs -> count += backlog.purgeWaiting(
                            jobs.stream().filter(this::wasThere).toList()));
        }
        if (states.contains(JobState.READY) || states.contains(JobState.SCHEDULED)) {
            backlog.walk(
                    queue,
                    false,
                    jobs -> count += backlog.purgeWaiting(jobs.stream()
                            .filter(job -> wasThere(job) && isMeant(job))
                            .toList()));
        }
        if (states.contains(JobState.RUNNING)) {
            count += backlog.purgeRunning(queue, began);
            core.signals().send(new Signal(Signal.Kind.CANCELLED, queue, 0));
        }
        // Succeeded jobs last, when the children that go too no longer need them.
        Stream.of(JobState.FAILED, JobState.CANCELLED, JobState.SUCCEEDED)
                .filter(states::contains)
                .forEach(this::purgeFinished);
        core.unblocking().soon();
        return count;
    }

    private boolean wasThere(Backlog.Seen job) {
        return !job.createdAt().isAfter(began);
    }

    private boolean isMeant(Backlog.Seen job) {
        if (job.scheduled() || !job.runAt().isAfter(began)) {
            return states.contains(job.scheduled() ? JobState.SCHEDULED : JobState.READY);
        }
        // It has become ready since, perhaps because the job before it in its group was purged.
        return states.contains(JobState.READY) && states.contains(job.tied() ? JobState.BLOCKED : JobState.SCHEDULED);
    }

    private void purgeFinished(JobState state) {
        History history = new History(core.pool());
        History.Shelf shelf = new History.Shelf(queue, state.name().toLowerCase(Locale.ROOT));
        long from = 0;
        while (true) {
            List<History.Pruned> step = history.prune(
                    List.of(new History.Cutoff(shelf, Duration.ZERO, from)),
                    began,
                    state != JobState.SUCCEEDED || !sparesResults);
            if (step.isEmpty()) {
                return;
            }
            count += step.get(0).count();
            from = step.get(0).reached();
        }
    }
}
