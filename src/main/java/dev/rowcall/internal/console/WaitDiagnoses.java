package dev.rowcall.internal.console;

import static dev.rowcall.internal.console.Diagnosis.Kind.ADMIN_ACTION;
import static dev.rowcall.internal.console.Diagnosis.Kind.ADMIN_LINK;
import static dev.rowcall.internal.console.Diagnosis.Kind.LINK;
import static dev.rowcall.internal.console.Diagnosis.Level.NOTE;
import static dev.rowcall.internal.console.Diagnosis.Level.PROBLEM;
import static dev.rowcall.internal.console.Diagnosis.Level.WARNING;

import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.console.Diagnosis.Button;
import dev.rowcall.internal.job.JobReader;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.job.StoredJob;
import dev.rowcall.internal.model.Blocker;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.monitoring.FleetStatus;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/** Says why a job is not running, and offers the remedy for each reason. */
final class WaitDiagnoses {

    private final FleetStatus fleet;
    private final QueueSettingsCache settings;
    private final JobSearch search;
    private final JobReader reader;

    WaitDiagnoses(FleetStatus fleet, QueueSettingsCache settings, JobSearch search, JobReader reader) {
        this.fleet = fleet;
        this.settings = settings;
        this.search = search;
        this.reader = reader;
    }

    List<Diagnosis> of(PageContext context, StoredJob job, List<Blocker> blockers) {
        if (!JobForms.canReschedule(job.state())) {
            return List.of();
        }
        settings.refreshForRequest();
        Set<String> served = fleet.servedQueues();
        List<Diagnosis> diagnoses = new ArrayList<>(BlockerDiagnoses.of(job, blockers, context.caller()));
        List<String> queuesOfRoots = blockers.stream()
                .filter(root -> root.state() == JobState.READY || root.state() == JobState.SCHEDULED)
                .map(Blocker::queue)
                .filter(context.caller()::sees)
                .distinct()
                .limit(BlockerDiagnoses.MOST_ROOTS)
                .toList();
        Stream.concat(queuesOfRoots.stream(), Stream.of(job.queue()))
                .distinct()
                .forEach(queue -> stoppedQueue(queue, job, served)
                        .or(() -> queuesOfRoots.contains(queue)
                                ? reader.limit(queue).map(limit -> limit(queue, job, limit))
                                : Optional.empty())
                        .ifPresent(diagnoses::add));
        ownReason(job, context.now(), diagnoses.isEmpty()).ifPresent(diagnoses::add);
        search.expiryBeforeDue(job.id(), job.queue())
                .ifPresent(expiry -> diagnoses.add(Diagnosis.ofJob(
                        PROBLEM,
                        "It expires before it can run",
                        "It is cancelled at %s, by its expireAt or its queue's expireAfter. Only a due time before then lets it run."
                                .formatted(Formats.absolute(expiry)))));
        return diagnoses;
    }

    /** Words that follow "but", if the job will not run when it is due. */
    Optional<String> whyNotWhenDue(JobSummary job) {
        settings.refreshForRequest();
        Optional<Instant> expiry = search.expiryBeforeDue(job.id(), job.queue());
        if (expiry.isPresent()) {
            return Optional.of("it expires before then, at " + Formats.absolute(expiry.get()));
        }
        if (job.state() == JobState.BLOCKED) {
            return Optional.of("it is blocked, and will not run before the jobs that it waits for");
        }
        if (settings.isPaused(job.queue())) {
            return Optional.of("its queue is paused");
        }
        if (!fleet.servedQueues().contains(job.queue())) {
            return Optional.of("no worker or consumer serves its queue");
        }
        return job.state() == JobState.READY
                        && reader.limit(job.queue())
                                .filter(limit -> limit.tenant().isEmpty())
                                .isPresent()
                ? Optional.of("its queue is at its limit")
                : Optional.empty();
    }

    private static String name(String queue, StoredJob job) {
        return queue.equals(job.queue()) ? "its queue" : "the queue " + queue;
    }

    private Optional<Diagnosis> stoppedQueue(String queue, StoredJob job, Set<String> served) {
        String name = name(queue, job);
        if (settings.isPaused(queue)) {
            return Optional.of(Diagnosis.ofJob(
                    WARNING,
                    StringUtils.capitalize(name) + " is paused",
                    "No job starts there until it is resumed.",
                    new Button(ADMIN_ACTION, "Resume " + queue, "/queues/" + queue + "/resume")));
        }
        return served.contains(queue)
                ? Optional.empty()
                : Optional.of(Diagnosis.ofJob(
                        WARNING,
                        "No worker or consumer serves " + name,
                        Diagnoses.UNSERVED_REMEDY,
                        Diagnoses.SEE_WORKERS));
    }

    private Optional<Diagnosis> ownReason(StoredJob job, Instant now, boolean isOnlyReason) {
        String due = Formats.relativeAndAbsolute(job.runAt(), now);
        Optional<Diagnosis> suspendedOrLimited = job.waitingFor().flatMap(wait -> switch (wait.reason()) {
            case SLEEP ->
                Optional.of(Diagnosis.ofJob(
                        NOTE,
                        "It sleeps" + atStep(job),
                        "It goes on " + due + ". Rescheduling the job moves that time."));
            case SIGNAL ->
                Optional.of(Diagnosis.ofJob(
                        NOTE,
                        "It waits for a signal" + atStep(job),
                        "It stops waiting " + due + ". Rescheduling the job moves that time."));
            case GLOBAL_CONCURRENCY, RATE ->
                Optional.of(limit(job.queue(), job, new JobReader.Limit(wait.reason(), "")));
            case TENANT_CONCURRENCY, TENANT_RATE ->
                Optional.of(limit(
                        job.queue(),
                        job,
                        new JobReader.Limit(wait.reason(), job.tenant().orElse(""))));
            case PARENTS, GROUP, DEBOUNCE, PAUSED -> Optional.empty();
        });
        if (suspendedOrLimited.isPresent()) {
            return suspendedOrLimited;
        }
        if (job.runAt().isAfter(now)) {
            return Optional.of(Diagnosis.ofJob(
                    NOTE,
                    (job.errors().isEmpty() ? "It is due " : "Its next attempt is due ") + due,
                    "Reschedule it to change that."));
        }
        return Optional.of(
                        job.state() == JobState.BLOCKED
                                ? Diagnosis.ofJob(NOTE, "Nothing blocks it any more", "It is about to be made ready.")
                                : Diagnosis.ofJob(
                                        NOTE,
                                        "It is ready",
                                        "It waits for a free worker or consumer.",
                                        running(JobFilter.NONE.with("queue", job.queue()))))
                .filter(any -> isOnlyReason);
    }

    private Diagnosis limit(String queue, StoredJob job, JobReader.Limit limit) {
        JobFilter users = JobFilter.NONE.with("queue", queue).with("tenant", limit.tenant());
        boolean isRate = limit.reason() == JobWait.Reason.RATE || limit.reason() == JobWait.Reason.TENANT_RATE;
        return Diagnosis.ofJob(
                WARNING,
                Diagnoses.describe(StringUtils.capitalize(name(queue, job)), limit, settings.of(queue)),
                "Jobs start there when there is room. " + Diagnoses.LIMIT_REMEDY,
                isRate ? new Button(LINK, "See the jobs that share the rate", users.path()) : running(users),
                new Button(ADMIN_LINK, "Change settings", "/queues/" + queue + "#settings"));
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
}
