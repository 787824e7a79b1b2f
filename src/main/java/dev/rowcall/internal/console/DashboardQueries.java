package dev.rowcall.internal.console;

import dev.rowcall.JobWait;
import dev.rowcall.QueueStats;
import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.job.JobReader;
import dev.rowcall.internal.model.ActivitySpan;
import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.model.HeldGroups;
import dev.rowcall.internal.model.WorkerInfo;
import dev.rowcall.internal.monitoring.FleetStatus;
import dev.rowcall.internal.monitoring.JobSearch;
import dev.rowcall.internal.monitoring.QueueDepths;
import dev.rowcall.internal.monitoring.SnapshotAge;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;

/** Gathers the state of the queues and processes that a caller may see. */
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

    /** In order of name. */
    List<String> queues(PageContext visit) {
        return search.queues(visit.caller()::sees);
    }

    /** Those that the field {@code queue} chooses: one, or all. */
    List<String> chosenQueues(PageContext visit) {
        if (visit.field("queue").isEmpty()) {
            return queues(visit);
        }
        visit.caller().requireQueue(visit.field("queue"));
        return List.of(visit.field("queue"));
    }

    /** The depths are those of the meters, so that their cost does not follow the number of open pages. */
    List<QueueHealth> health(PageContext visit, List<String> queues) {
        Map<String, QueueStats> counted = depths.read()
                .orElseThrow(() ->
                        new ApiException(HttpStatus.SERVICE_UNAVAILABLE, "The jobs could not be counted. Try again."));
        Set<String> served = fleet.servedQueues();
        long first = ActivitySpan.MINUTE.at(visit.now()) - RECENT_MINUTES + 1;
        double minutes = visit.now().getEpochSecond() / 60.0 - first;
        Map<String, AttemptCounts> recent = fleet.attemptsByQueue(queues, ActivitySpan.MINUTE, first);
        Map<String, HeldGroups> held =
                fleet.heldGroups(queues).stream().collect(Collectors.toMap(HeldGroups::queue, groups -> groups));
        return queues.stream()
                .map(queue -> {
                    QueueStats stats = counted.getOrDefault(queue, new QueueStats(queue, 0, 0, 0, 0, 0, 0, false));
                    AttemptCounts attempts = recent.getOrDefault(queue, AttemptCounts.NONE);
                    return new QueueHealth(
                            stats,
                            settings.of(queue),
                            settings.isPaused(queue),
                            served.contains(queue),
                            attempts,
                            attempts.all() / minutes,
                            stats.ready() == 0
                                    ? null
                                    : reader.limit(queue).map(JobWait::reason).orElse(null),
                            held.get(queue));
                })
                .toList();
    }

    /** A caller who may not see all queues sees only the processes that serve one of theirs. */
    List<WorkerInfo> members(PageContext visit) {
        Caller caller = visit.caller();
        return fleet.workers().stream()
                .filter(member -> caller.seesAll()
                        || Stream.concat(member.handles().stream(), member.consumed().stream())
                                .anyMatch(caller::sees))
                .toList();
    }

    List<Diagnosis> fleetDiagnoses(PageContext visit) {
        return Diagnoses.ofFleet(members(visit), snapshotAge.read(), visit.now());
    }

    List<Chart> charts(PageContext visit, List<String> queues) {
        return List.of(
                chart(visit, queues, "Last hour", ActivitySpan.MINUTE, 60),
                chart(visit, queues, "Last day", ActivitySpan.QUARTER_HOUR, 96));
    }

    private Chart chart(PageContext visit, List<String> queues, String title, ActivitySpan span, int bars) {
        long first = span.at(visit.now()) - bars + 1;
        Map<Long, AttemptCounts> found = fleet.attemptsByTime(queues, span, first);
        return new Chart(
                title,
                first * span.seconds(),
                span.seconds(),
                LongStream.range(first, first + bars)
                        .mapToObj(tick -> found.getOrDefault(tick, AttemptCounts.NONE))
                        .toList());
    }
}
