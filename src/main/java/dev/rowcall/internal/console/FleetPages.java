package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;
import static dev.rowcall.internal.config.ApiKey.Scope.READ;
import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Events;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.SchedulePayloads;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.model.WorkerInfo;
import dev.rowcall.internal.model.WorkerLoad;
import dev.rowcall.internal.monitoring.FleetStatus;
import dev.rowcall.internal.schedule.ScheduleService;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The workers, the schedules and the topics. */
@RestController
final class FleetPages {
    private static final int PAGE = 50;

    private final DashboardQueries survey;
    private final FleetStatus fleet;
    private final ScheduleService schedules;
    private final SchedulePayloads payloads;
    private final QueueSettingsCache stored;

    FleetPages(
            DashboardQueries survey,
            FleetStatus fleet,
            ScheduleService schedules,
            SchedulePayloads payloads,
            QueueSettingsCache stored) {
        this.survey = survey;
        this.fleet = fleet;
        this.schedules = schedules;
        this.payloads = payloads;
        this.stored = stored;
    }

    @GetMapping("/workers")
    @RequiresScope(READ)
    ResponseEntity<byte[]> workers(PageContext visit) {
        Map<Long, List<WorkerLoad>> held = fleet.loads().stream()
                .filter(holding -> visit.caller().sees(holding.queue()))
                .collect(Collectors.groupingBy(WorkerLoad::worker));
        return PageRenderer.page(
                visit,
                "workers",
                survey.members(visit).stream()
                        .map(member -> new Worker(
                                member,
                                member.handles().stream()
                                        .filter(visit.caller()::sees)
                                        .toList(),
                                member.consumed().stream()
                                        .filter(visit.caller()::sees)
                                        .toList(),
                                held.getOrDefault(member.id().id(), List.of())))
                        .toList());
    }

    @GetMapping("/schedules")
    @RequiresScope(READ)
    ResponseEntity<byte[]> schedules(PageContext visit) {
        String from = visit.field("from").isEmpty() ? "" : QueueNames.require("from", visit.field("from"));
        List<StoredSchedule> found =
                payloads.read(visit.request(), PAGE + 1, () -> schedules.list(from, PAGE + 1, visit.caller()::sees));
        return PageRenderer.page(
                visit,
                "schedules",
                new SchedulePage(
                        found.stream().limit(PAGE).toList(),
                        found.size() > PAGE ? found.get(PAGE).name() : ""));
    }

    @PostMapping("/schedules/{name}/run")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> runNow(PageContext visit, @PathVariable String name) {
        long id = visit.audit()
                .of(
                        "run the schedule " + name + " now",
                        () -> schedules
                                .find(name)
                                .filter(schedule -> visit.caller().sees(schedule.queue()))
                                .flatMap(schedules::runNow)
                                .orElseThrow(() -> ApiException.noSchedule(name)),
                        job -> "job " + job);
        return PageRenderer.done(
                visit, "/jobs/" + id, "Made job " + id + ". The schedule's next tick stays as it was.");
    }

    /** A topic exists while a queue subscribes to it or announces on it. */
    @GetMapping("/topics")
    @RequiresScope(READ)
    ResponseEntity<byte[]> topics(PageContext visit) {
        Map<String, Topic> topics = new TreeMap<>();
        Function<String, Topic> named = name -> topics.computeIfAbsent(
                name,
                any -> new Topic(
                        name,
                        new ArrayList<>(),
                        new TreeMap<>(),
                        stored.all().values().stream()
                                .anyMatch(queue -> queue.topics().contains(name))));
        for (String queue : survey.queues(visit)) {
            QueueSettings settings = stored.of(queue);
            settings.topics().forEach(topic -> named.apply(topic).subscribers().add(queue));
            Events events = settings.events();
            if (events.topic() != null) {
                named.apply(events.topic()).announcers().put(queue, String.join(", ", requireNonNull(events.states())));
            }
        }
        topics.keySet().removeIf(topic -> !visit.caller().sees(topic));
        return PageRenderer.page(visit, "topics", List.copyOf(topics.values()));
    }

    /** A process, with only those of its queues and jobs that the caller may see. */
    record Worker(WorkerInfo member, List<String> handles, List<String> consumed, List<WorkerLoad> held) {}

    /** {@code next} is the name that the next page starts with, or empty. */
    record SchedulePage(List<StoredSchedule> schedules, String next) {}

    /**
     * One topic.
     *
     * @param announcers the states that each queue announces on it
     * @param heard whether any queue subscribes, even one that the caller may not see
     */
    record Topic(String name, List<String> subscribers, Map<String, String> announcers, boolean heard) {}
}
