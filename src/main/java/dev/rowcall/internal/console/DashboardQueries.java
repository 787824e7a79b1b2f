package dev.rowcall.internal.console;

import dev.rowcall.QueueStats;
import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.job.JobReader;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.model.ActivitySpan;
import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.model.HeldGroups;
import dev.rowcall.internal.model.WorkerInfo;
import dev.rowcall.internal.monitoring.FleetStatus;
import dev.rowcall.internal.monitoring.QueueDepths;
import dev.rowcall.internal.monitoring.SnapshotAge;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** Reads the state of the queues and workers that a caller may see. */
final class DashboardQueries {
    private static final int RECENT_MINUTES = 5;

    private final FleetStatus fleet;
    private final QueueDepths depths;
    private final SnapshotAge snapshotAge;
    private final JobSearch search;
    private final JobReader reader;
    private final QueueSettingsCache settings;

    DashboardQueries(
            FleetStatus fleet,
            QueueDepths depths,
            SnapshotAge snapshotAge,
            JobSearch search,
            JobReader reader,
            QueueSettingsCache settings) {
        this.fleet = fleet;
        this.depths = depths;
        this.snapshotAge = snapshotAge;
        this.search = search;
        this.reader = reader;
        this.settings = settings;
    }

    /** Returns the caller's queues, in order of name. */
    List<String> queues(PageContext context) {
        return context.queues(() -> search.queues(context.caller()::sees));
    }

    /** Returns the caller's queues, or null if it may see every queue. */
    @Nullable
    List<String> queuesUnlessAll(PageContext context) {
        return context.caller().seesAll() ? null : queues(context);
    }

    /** Returns the queue named by the field {@code queue}, or all the caller's queues if the field is empty. */
    List<String> selectedQueues(PageContext context) {
        if (context.field("queue").isEmpty()) {
            return queues(context);
        }
        context.caller().requireQueue(context.field("queue"));
        return List.of(context.field("queue"));
    }

    /** Returns the dead-letter queues of these queues, as far as the caller may see them. */
    List<String> deadLetterQueues(PageContext context, List<String> queues) {
        return queues.stream()
                .map(queue -> settings.of(queue).deadLetterQueue())
                .filter(name -> !name.isEmpty() && context.caller().sees(name))
                .distinct()
                .toList();
    }

    /** Reuses the meters' cached depths, so that more open pages do not cause more counting. */
    List<QueueHealth> health(PageContext context, List<String> queues) {
        Map<String, QueueStats> statsByQueue = depths.read()
                .orElseThrow(() ->
                        new ApiException(HttpStatus.SERVICE_UNAVAILABLE, "The jobs could not be counted. Try again."));
        Set<String> served = fleet.servedQueues();
        long firstTick = ActivitySpan.MINUTE.at(context.now()) - RECENT_MINUTES + 1;
        double minutes = context.now().getEpochSecond() / 60.0 - firstTick;
        Map<String, AttemptCounts> recent = fleet.attemptsByQueue(queues, ActivitySpan.MINUTE, firstTick);
        Map<String, HeldGroups> held =
                fleet.heldGroups(queues).stream().collect(Collectors.toMap(HeldGroups::queue, groups -> groups));
        return queues.stream()
                .map(queue -> {
                    QueueStats stats = statsByQueue.getOrDefault(queue, new QueueStats(queue, 0, 0, 0, 0, 0, 0, false));
                    AttemptCounts attempts = recent.getOrDefault(queue, AttemptCounts.NONE);
                    return new QueueHealth(
                            stats,
                            settings.of(queue),
                            settings.isPaused(queue),
                            served.contains(queue),
                            attempts,
                            attempts.all() / minutes,
                            stats.ready() == 0 ? null : reader.limit(queue).orElse(null),
                            held.get(queue));
                })
                .toList();
    }

    /** A caller limited to some queues sees only the workers that serve one of them. */
    List<WorkerInfo> workers(PageContext context) {
        Caller caller = context.caller();
        return fleet.workers().stream()
                .filter(worker -> caller.seesAll()
                        || Stream.concat(worker.handles().stream(), worker.consumed().stream())
                                .anyMatch(caller::sees))
                .toList();
    }

    List<Diagnosis> fleetDiagnoses(PageContext context) {
        return Diagnoses.ofFleet(workers(context), snapshotAge.read(), context.now());
    }

    List<Chart> charts(PageContext context, List<String> queues) {
        return List.of(
                chart(context, queues, "Last hour", ActivitySpan.MINUTE, 60),
                chart(context, queues, "Last day", ActivitySpan.QUARTER_HOUR, 96));
    }

    private Chart chart(PageContext context, List<String> queues, String title, ActivitySpan span, int bars) {
        long firstTick = span.at(context.now()) - bars + 1;
        Map<Long, AttemptCounts> found = fleet.attemptsByTime(queues, span, firstTick);
        return new Chart(
                title,
                firstTick * span.seconds(),
                span.seconds(),
                LongStream.range(firstTick, firstTick + bars)
                        .mapToObj(tick -> found.getOrDefault(tick, AttemptCounts.NONE))
                        .toList());
    }
}
