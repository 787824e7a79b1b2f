package dev.rowcall.internal.console;

import static dev.rowcall.internal.console.Diagnosis.Kind.ADMIN_ACTION;
import static dev.rowcall.internal.console.Diagnosis.Kind.ADMIN_LINK;
import static dev.rowcall.internal.console.Diagnosis.Kind.ADMIN_QUESTION;
import static dev.rowcall.internal.console.Diagnosis.Kind.LINK;
import static dev.rowcall.internal.console.Diagnosis.Level.NOTE;
import static dev.rowcall.internal.console.Diagnosis.Level.PROBLEM;
import static dev.rowcall.internal.console.Diagnosis.Level.WARNING;

import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.console.Diagnosis.Button;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.JobReader;
import dev.rowcall.internal.job.StoredJob;
import dev.rowcall.internal.model.Blocker;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.monitoring.FleetStatus;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/** Says why a job is not running, down to the job at the root of the wait, and offers the remedy for each reason. */
final class WaitDiagnoses {

    private static final int MOST_ROOTS = 3;

    private final FleetStatus fleet;
    private final QueueSettingsCache settings;

    WaitDiagnoses(FleetStatus fleet, QueueSettingsCache settings) {
        this.fleet = fleet;
        this.settings = settings;
    }

    List<Diagnosis> of(PageContext context, StoredJob job, List<Blocker> blockers) {
        if (!JobForms.canReschedule(job.state())) {
            return List.of();
        }
        settings.refreshForRequest();
        Set<String> served = fleet.servedQueues();
        List<Blocker> visible = blockers.stream()
                .filter(blocker -> context.caller().sees(blocker.queue()))
                .toList();
        List<Diagnosis> diagnoses = new ArrayList<>();
        parents(blockers, context.caller()).ifPresent(diagnoses::add);
        visible.stream()
                .filter(blocker -> blocker.tie() == Blocker.Tie.AHEAD)
                .forEach(head -> diagnoses.add(ahead(job, head)));
        roots(visible).forEach(root -> diagnoses.add(root(root)));
        Stream.concat(
                        visible.stream()
                                .filter(root -> root.state() == JobState.READY || root.state() == JobState.SCHEDULED)
                                .map(Blocker::queue)
                                .distinct()
                                .limit(MOST_ROOTS),
                        Stream.of(job.queue()))
                .distinct()
                .flatMap(queue -> stoppedQueue(queue, job, served).stream())
                .forEach(diagnoses::add);
        ownReason(job, context.now(), diagnoses.isEmpty()).ifPresent(diagnoses::add);
        return diagnoses;
    }

    /** Words that follow "but", if the job will not run when it is due. */
    Optional<String> whyNotWhenDue(JobSummary job) {
        settings.refreshForRequest();
        if (job.state() == JobState.BLOCKED) {
            return Optional.of("it is blocked, and will not run before the jobs that it waits for");
        }
        if (settings.isPaused(job.queue())) {
            return Optional.of("its queue is paused");
        }
        return fleet.servedQueues().contains(job.queue())
                ? Optional.empty()
                : Optional.of("no worker or consumer serves its queue");
    }

    private static Optional<Diagnosis> parents(List<Blocker> blockers, Caller caller) {
        // One blocker stands for all that have its queue and state.
        Collection<Blocker> kinds = blockers.stream()
                .filter(blocker -> blocker.tie() == Blocker.Tie.PARENT)
                .collect(Collectors.toMap(
                        parent -> List.of(parent.queue(), parent.state()),
                        parent -> parent,
                        (first, later) -> first,
                        LinkedHashMap::new))
                .values();
        long count = kinds.stream().mapToLong(Blocker::alike).sum();
        if (count == 0) {
            return Optional.empty();
        }
        String states = kinds.stream()
                .map(parent -> !caller.sees(parent.queue())
                        ? TextValues.plural(parent.alike(), "job") + " on another queue."
                        : parent.alike() == 1
                                ? "Job #%s on %s is %s."
                                        .formatted(parent.id(), parent.queue(), Formats.name(parent.state()))
                                : "%s on %s are %s."
                                        .formatted(
                                                TextValues.plural(parent.alike(), "job"),
                                                parent.queue(),
                                                Formats.name(parent.state())))
                .collect(Collectors.joining(" "));
        Button[] links = kinds.stream()
                .filter(parent -> caller.sees(parent.queue()) && parent.state() != JobState.FAILED)
                .limit(MOST_ROOTS)
                .map(WaitDiagnoses::see)
                .toArray(Button[]::new);
        return Optional.of(diagnosis(
                NOTE, "It waits for " + TextValues.plural(count, "job") + " that it runs after", states, links));
    }

    private static Diagnosis ahead(StoredJob job, Blocker head) {
        String finding = "It waits behind job #%s, which is %s".formatted(head.id(), Formats.name(head.state()));
        String rule = job.group()
                .map(group -> "The jobs of the group " + ValidationException.quote(group) + " run one at a time.")
                .orElse("Jobs with the same debounce key run one at a time.");
        return head.state() == JobState.FAILED
                ? diagnosis(NOTE, finding, rule)
                : diagnosis(NOTE, finding, rule + " To run this job sooner, cancel that one.", see(head), cancel(head));
    }

    /** The failed jobs that hold everything up, or else one job that the direct blockers wait for. */
    private static Collection<Blocker> roots(List<Blocker> blockers) {
        Map<Long, Blocker> failed = new TreeMap<>();
        blockers.stream()
                .filter(root -> root.state() == JobState.FAILED)
                .forEach(root -> failed.putIfAbsent(root.id(), root));
        return failed.isEmpty()
                ? blockers.stream()
                        .filter(root -> root.tie() == Blocker.Tie.INDIRECT && root.state() != JobState.BLOCKED)
                        .limit(1)
                        .toList()
                : failed.values().stream().limit(MOST_ROOTS).toList();
    }

    private static Diagnosis root(Blocker root) {
        String subject = "%s #%s on %s"
                .formatted(root.tie() == Blocker.Tie.INDIRECT ? "At the root, job" : "Job", root.id(), root.queue());
        if (root.state() != JobState.FAILED) {
            return diagnosis(
                    NOTE,
                    subject + " is " + Formats.name(root.state()),
                    "The jobs that this one waits for wait for it.",
                    see(root));
        }
        return diagnosis(
                PROBLEM,
                subject + " has failed",
                "%s. Fix the cause and retry it. %s"
                        .formatted(
                                StringUtils.trimTrailingCharacter(
                                        Formats.error(
                                                root.error().get(0),
                                                root.error().get(1)),
                                        '.'),
                                root.tie() == Blocker.Tie.AHEAD
                                        ? "Or cancel it, and the group moves on without it."
                                        : "Cancelling it also cancels the jobs that run after it."),
                new Button(ADMIN_ACTION, "Retry #" + root.id(), "/jobs/retry?id=" + root.id()),
                cancel(root),
                see(root));
    }

    private Optional<Diagnosis> stoppedQueue(String queue, StoredJob job, Set<String> served) {
        String name = queue.equals(job.queue()) ? "its queue" : "the queue " + queue;
        if (settings.isPaused(queue)) {
            return Optional.of(diagnosis(
                    WARNING,
                    StringUtils.capitalize(name) + " is paused",
                    "No job starts there until it is resumed.",
                    new Button(ADMIN_ACTION, "Resume " + queue, "/queues/" + queue + "/resume")));
        }
        return served.contains(queue)
                ? Optional.empty()
                : Optional.of(diagnosis(
                        WARNING,
                        "No worker or consumer serves " + name,
                        "Start the application that handles it, or check the producer's spelling of its name.",
                        new Button(LINK, "See workers", "/workers")));
    }

    private Optional<Diagnosis> ownReason(StoredJob job, Instant now, boolean isOnlyReason) {
        String due = "%s (%s)".formatted(Formats.relative(job.runAt(), now), Formats.absolute(job.runAt()));
        Optional<Diagnosis> suspendedOrLimited = job.waitingFor().flatMap(wait -> switch (wait.reason()) {
            case SLEEP ->
                Optional.of(diagnosis(
                        NOTE,
                        "It sleeps" + atStep(job),
                        "It goes on " + due + ". Rescheduling the job moves that time."));
            case SIGNAL ->
                Optional.of(diagnosis(
                        NOTE,
                        "It waits for a signal" + atStep(job),
                        "It stops waiting " + due + ". Rescheduling the job moves that time."));
            case GLOBAL_CONCURRENCY, RATE -> Optional.of(limit(job, new JobReader.Limit(wait.reason(), "")));
            case TENANT_CONCURRENCY, TENANT_RATE ->
                Optional.of(limit(
                        job, new JobReader.Limit(wait.reason(), job.tenant().orElse(""))));
            case PARENTS, GROUP, DEBOUNCE, PAUSED -> Optional.empty();
        });
        if (suspendedOrLimited.isPresent()) {
            return suspendedOrLimited;
        }
        if (job.runAt().isAfter(now)) {
            return Optional.of(diagnosis(
                    NOTE,
                    (job.errors().isEmpty() ? "It is due " : "Its next attempt is due ") + due,
                    "Reschedule it to change that."));
        }
        return Optional.of(
                        job.state() == JobState.BLOCKED
                                ? diagnosis(NOTE, "Nothing blocks it any more", "It is about to be made ready.")
                                : diagnosis(
                                        NOTE,
                                        "It is ready",
                                        "It waits for a free worker or consumer.",
                                        running(JobFilter.NONE.with("queue", job.queue()))))
                .filter(any -> isOnlyReason);
    }

    private Diagnosis limit(StoredJob job, JobReader.Limit limit) {
        JobFilter users = JobFilter.NONE.with("queue", job.queue()).with("tenant", limit.tenant());
        boolean isRate = limit.reason() == JobWait.Reason.RATE || limit.reason() == JobWait.Reason.TENANT_RATE;
        return diagnosis(
                WARNING,
                Diagnoses.describe("Its queue", limit, settings.of(job.queue())),
                "It starts when there is room. Raise the limit if what it protects can take more.",
                isRate ? new Button(LINK, "See the jobs that share the rate", users.path()) : running(users),
                new Button(ADMIN_LINK, "Change settings", "/queues/" + job.queue() + "#settings"));
    }

    /** A suspended job's due time is the end of its step. */
    private static String atStep(StoredJob job) {
        return job.steps().stream()
                .filter(wait -> wait.until().equals(Optional.of(job.runAt())))
                .map(wait -> " at the step " + ValidationException.quote(wait.name()))
                .findFirst()
                .orElse("");
    }

    private static Button running(JobFilter filter) {
        return new Button(
                LINK, "See running jobs", filter.with("state", "running").path());
    }

    private static Button see(Blocker blocker) {
        return new Button(LINK, "See #" + blocker.id(), "/jobs/" + blocker.id());
    }

    private static Button cancel(Blocker blocker) {
        return new Button(ADMIN_QUESTION, "Cancel #" + blocker.id() + '…', "/jobs/cancel?id=" + blocker.id());
    }

    private static Diagnosis diagnosis(Diagnosis.Level level, String finding, String remedy, Button... buttons) {
        return new Diagnosis(level, "", finding, remedy, List.of(buttons));
    }
}
