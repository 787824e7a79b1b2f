package dev.rowcall.internal.console;

import static dev.rowcall.internal.console.Diagnosis.Kind.ADMIN_ACTION;
import static dev.rowcall.internal.console.Diagnosis.Kind.ADMIN_LINK;
import static dev.rowcall.internal.console.Diagnosis.Kind.LINK;
import static dev.rowcall.internal.console.Diagnosis.Level.PROBLEM;
import static dev.rowcall.internal.console.Diagnosis.Level.WARNING;

import dev.rowcall.QueueStats;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.console.Diagnosis.Button;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.JobReader;
import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.model.HeldGroups;
import dev.rowcall.internal.model.WorkerInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds what is wrong with a queue or the fleet, and says how to fix it. */
final class Diagnoses {
    static final String UNSERVED_REMEDY =
            "Start the application that handles it, or check the producer's spelling of its name.";
    static final String LIMIT_REMEDY = "Raise the limit if what it protects can take more.";
    static final Button SEE_WORKERS = new Button(LINK, "See workers", "/workers");

    private static final int BEHIND_SECONDS = 60;
    private static final int OLD_SNAPSHOT_SECONDS = 300;
    private static final int MIN_FAILURES = 5;

    /** A new worker reports that it gets no notifications until its first test notification arrives. */
    private static final Duration STARTUP_GRACE = Duration.ofSeconds(15);

    private Diagnoses() {}

    static List<Diagnosis> of(QueueHealth queue) {
        return Stream.of(whyJobsWait(queue), heldGroups(queue), failures(queue))
                .flatMap(Optional::stream)
                .toList();
    }

    static List<Diagnosis> ofFleet(List<WorkerInfo> workers, double snapshotSeconds, Instant now) {
        List<Diagnosis> diagnoses = new ArrayList<>();
        if (snapshotSeconds >= OLD_SNAPSHOT_SECONDS) {
            diagnoses.add(new Diagnosis(
                    WARNING,
                    "",
                    "A long transaction has held back cleanup for " + Formats.seconds(snapshotSeconds),
                    "Jobs still run, but the tables grow until it ends. Look in pg_stat_activity for the oldest backend_xmin, or in"
                            + " pg_replication_slots, and end it or let it finish.",
                    List.of()));
        }
        long unnotified = workers.stream()
                .filter(worker -> worker.alive() && Boolean.FALSE.equals(worker.receivesNotifications()))
                .filter(worker -> worker.startedAt().plus(STARTUP_GRACE).isBefore(now))
                .count();
        if (unnotified > 0) {
            diagnoses.add(new Diagnosis(
                    WARNING,
                    "",
                    "Notifications do not arrive at " + TextValues.plural(unnotified, "worker"),
                    "New jobs start at the next poll, not at once. Behind a pooler in transaction mode, set"
                            + " rowcall.notifications.url to go around it.",
                    List.of(SEE_WORKERS)));
        }
        return diagnoses;
    }

    /** Reports only the first reason, because fixing a later one would change nothing. */
    private static Optional<Diagnosis> whyJobsWait(QueueHealth queue) {
        QueueStats stats = queue.stats();
        String backlog = stats.ready() == 0
                ? "No job is ready."
                : "%s, the oldest for %s."
                        .formatted(Formats.jobs(stats.ready(), "ready"), Formats.seconds(stats.oldestReadySeconds()));
        Button settings = new Button(ADMIN_LINK, "Change settings", queue.path() + "#settings");
        if (queue.paused()) {
            return diagnosis(
                    WARNING,
                    queue,
                    "It is paused",
                    backlog + " Nothing starts until it is resumed.",
                    new Button(ADMIN_ACTION, "Resume", queue.path() + "/resume"));
        }
        if (!queue.served() && stats.ready() + stats.scheduled() + stats.blocked() > 0) {
            return diagnosis(
                    stats.ready() > 0 ? PROBLEM : WARNING,
                    queue,
                    "No worker or consumer serves this queue",
                    backlog + ' ' + UNSERVED_REMEDY,
                    SEE_WORKERS);
        }
        if (queue.limit() != null) {
            return diagnosis(
                    WARNING,
                    queue,
                    describe("It", queue.limit(), queue.settings()),
                    backlog
                            + (queue.limit().tenant().isEmpty()
                                    ? " More workers would not help."
                                    : " More workers would help only other tenants.")
                            + ' '
                            + LIMIT_REMEDY,
                    settings);
        }
        // Cached stats from before the queue was resumed say nothing about its speed.
        if (!stats.paused() && stats.oldestReadySeconds() >= BEHIND_SECONDS) {
            return diagnosis(
                    PROBLEM,
                    queue,
                    "It is falling behind",
                    backlog + " Raise its concurrency or add replicas, unless the running jobs are stuck.",
                    settings,
                    new Button(LINK, "See running jobs", "/jobs?state=running&queue=" + queue.name()));
        }
        return Optional.empty();
    }

    static String describe(String subject, JobReader.Limit limit, QueueSettings settings) {
        String tenant = "The tenant " + ValidationException.quote(limit.tenant());
        return switch (limit.reason()) {
            case TENANT_CONCURRENCY ->
                tenant + " is at the tenantConcurrency of "
                        + settings.tenantConcurrency().written();
            case TENANT_RATE ->
                tenant + " is at the tenantRate of " + settings.tenantRate().written();
            case RATE ->
                subject + " is at its limit, a rate of " + settings.rate().written();
            default ->
                subject + " is at its limit, " + settings.globalConcurrency().written() + " running at once";
        };
    }

    private static Optional<Diagnosis> heldGroups(QueueHealth queue) {
        HeldGroups held = queue.heldGroups();
        if (held == null) {
            return Optional.empty();
        }
        String finding = held.count() == 1
                ? "A failed job holds a group"
                : "Failed jobs hold " + Formats.capped(held.count(), HeldGroups.CAP) + " groups";
        return diagnosis(
                PROBLEM,
                queue,
                finding,
                "Nothing else in %s runs until job %s is retried or cancelled."
                        .formatted(ValidationException.quote(held.group()), held.id()),
                new Button(ADMIN_ACTION, "Retry it", "/jobs/retry?id=" + held.id()),
                new Button(LINK, "See the job", "/jobs/" + held.id()));
    }

    private static Optional<Diagnosis> failures(QueueHealth queue) {
        AttemptCounts recent = queue.recent();
        Button causes = new Button(LINK, "See the causes", "/failures?queue=" + queue.name());
        if (recent.failed() >= MIN_FAILURES && recent.failed() > recent.succeeded()) {
            return diagnosis(
                    PROBLEM,
                    queue,
                    "Most of its attempts fail",
                    Formats.failureRate(recent)
                            + " in the last five minutes. If what it calls is down, pause it, so that jobs keep their attempts.",
                    new Button(LINK, "See jobs that will retry", "/jobs?state=scheduled&queue=" + queue.name()),
                    causes);
        }
        return queue.stats().failed() == 0
                ? Optional.empty()
                : diagnosis(
                        WARNING,
                        queue,
                        "It has " + Formats.jobs(queue.stats().failed(), "failed"),
                        "Fix the cause and retry, or cancel.",
                        causes);
    }

    private static Optional<Diagnosis> diagnosis(
            Diagnosis.Level level, QueueHealth queue, String finding, String remedy, Button... buttons) {
        return Optional.of(new Diagnosis(level, queue.name(), finding, remedy, List.of(buttons)));
    }
}
