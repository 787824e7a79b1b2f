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
import dev.rowcall.internal.model.FormAnswer;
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

/** The pages for workers, schedules and topics. */
@RestController
final class FleetPages {
    private static final int PAGE_SIZE = 50;

    private final DashboardQueries dashboard;
    private final FleetStatus fleet;
    private final ScheduleService schedules;
    private final SchedulePayloads payloads;
    private final QueueSettingsCache settingsCache;
    private final FormActions actions;

    FleetPages(
            DashboardQueries dashboard,
            FleetStatus fleet,
            ScheduleService schedules,
            SchedulePayloads payloads,
            QueueSettingsCache settingsCache,
            FormActions actions) {
        this.dashboard = dashboard;
        this.fleet = fleet;
        this.schedules = schedules;
        this.payloads = payloads;
        this.settingsCache = settingsCache;
        this.actions = actions;
    }

    @GetMapping("/workers")
    @RequiresScope(READ)
    ResponseEntity<byte[]> workers(PageContext context) {
        Map<Long, List<WorkerLoad>> loads = fleet.loads().stream()
                .filter(load -> context.caller().sees(load.queue()))
                .collect(Collectors.groupingBy(WorkerLoad::worker));
        return PageRenderer.page(
                context,
                "workers",
                dashboard.workers(context).stream()
                        .map(worker -> new Worker(
                                worker,
                                worker.handles().stream()
                                        .filter(context.caller()::sees)
                                        .toList(),
                                worker.consumed().stream()
                                        .filter(context.caller()::sees)
                                        .toList(),
                                loads.getOrDefault(worker.id().id(), List.of())))
                        .toList());
    }

    @GetMapping("/schedules")
    @RequiresScope(READ)
    ResponseEntity<byte[]> schedules(PageContext context) {
        String from = context.field("cursor").isEmpty() ? "" : QueueNames.require("cursor", context.field("cursor"));
        List<StoredSchedule> found = payloads.read(
                context.request(), PAGE_SIZE + 1, () -> schedules.list(from, PAGE_SIZE + 1, context.caller()::sees));
        return PageRenderer.page(
                context,
                "schedules",
                new SchedulePage(
                        found.stream().limit(PAGE_SIZE).toList(),
                        PageLinks.of(
                                context,
                                "/schedules",
                                found.size() > PAGE_SIZE ? found.get(PAGE_SIZE).name() : "")));
    }

    @PostMapping("/schedules/{name}/run")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> runNow(PageContext context, @PathVariable String name) {
        return actions.runAndGo(context, () -> {
            long id = context.audit()
                    .of(
                            "run the schedule " + name + " now",
                            () -> schedules
                                    .runNow(context.caller().findSchedule(schedules, name))
                                    .orElseThrow(() -> ApiException.noSchedule(name)),
                            job -> "job " + job);
            return new FormAnswer("/jobs/" + id, "Made job " + id + ". The schedule's next tick stays as it was.");
        });
    }

    @PostMapping("/schedules/{name}/pause")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> pause(PageContext context, @PathVariable String name) {
        context.caller().findSchedule(schedules, name);
        return actions.run(
                context,
                "pause the schedule " + name,
                () -> schedules.pause(name) ? "Paused " + name + '.' : "The schedule has been deleted.");
    }

    @PostMapping("/schedules/{name}/resume")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> resume(PageContext context, @PathVariable String name) {
        context.caller().findSchedule(schedules, name);
        return actions.run(
                context,
                "resume the schedule " + name,
                () -> schedules.resume(name) ? "Resumed " + name + '.' : "The schedule has been deleted.");
    }

    /** A topic exists while a queue subscribes to it or publishes status events on it. */
    @GetMapping("/topics")
    @RequiresScope(READ)
    ResponseEntity<byte[]> topics(PageContext context) {
        Map<String, Topic> topics = new TreeMap<>();
        Function<String, Topic> topicNamed = name -> topics.computeIfAbsent(
                name,
                any -> new Topic(
                        name,
                        new ArrayList<>(),
                        new TreeMap<>(),
                        settingsCache.all().values().stream()
                                .anyMatch(queue -> queue.topics().contains(name))));
        for (String queue : dashboard.queues(context)) {
            QueueSettings settings = settingsCache.of(queue);
            settings.topics()
                    .forEach(topic -> topicNamed.apply(topic).subscribers().add(queue));
            Events events = settings.events();
            if (events.topic() != null) {
                topicNamed
                        .apply(events.topic())
                        .eventSources()
                        .put(queue, String.join(", ", requireNonNull(events.states())));
            }
        }
        topics.keySet().removeIf(topic -> !context.caller().sees(topic));
        return PageRenderer.page(context, "topics", List.copyOf(topics.values()));
    }

    /** A worker, with only the queues and jobs that the caller may see. */
    record Worker(WorkerInfo info, List<String> handles, List<String> consumed, List<WorkerLoad> loads) {}

    record SchedulePage(List<StoredSchedule> schedules, PageLinks links) {}

    /**
     * A row of the topics page.
     *
     * @param eventSources for each queue that publishes status events on the topic, the states that it publishes
     * @param hasSubscribers whether any queue subscribes, even one that the caller may not see
     */
    record Topic(String name, List<String> subscribers, Map<String, String> eventSources, boolean hasSubscribers) {}
}
