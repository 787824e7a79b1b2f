package dev.rowcall.internal.http;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;
import static dev.rowcall.internal.config.ApiKey.Scope.READ;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.JobFields;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.Arguments.Body;
import dev.rowcall.internal.http.Arguments.NoFields;
import dev.rowcall.internal.http.Arguments.Query;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.schedule.ScheduleService;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.util.RawValue;

/** The routes that create, read, pause and delete schedules. A key reaches only the schedules of its own queues. */
@RestController
final class ScheduleRoutes {
    private static final int PAGE_SIZE = 20;
    private static final int TICKS_SHOWN = 5;

    private final ScheduleService schedules;
    private final SchedulePayloads payloads;

    ScheduleRoutes(ScheduleService schedules, SchedulePayloads payloads) {
        this.payloads = payloads;
        this.schedules = schedules;
    }

    @PutMapping("/schedules/{name}")
    @RequiresScope(ADMIN)
    ScheduleView putSchedule(Caller caller, AuditLog audit, @PathVariable String name, @Body ScheduleRequest body) {
        caller.requireQueue(body.queue());
        schedules.find(name).ifPresent(old -> {
            if (!caller.sees(old.queue())) {
                throw new ApiException(
                        HttpStatus.FORBIDDEN,
                        "A schedule for a queue that this key is not for has that name. Choose another.");
            }
            refuseIfConfigured(old);
        });
        ScheduleProperties schedule = new ScheduleProperties(
                body.cron(),
                requireNonNullElse(body.zone(), "UTC"),
                body.queue(),
                body.payload() == null ? "null" : String.valueOf(body.payload().rawValue()),
                body.tenant(),
                requireNonNullElse(body.priority(), JobFields.DEFAULT_PRIORITY),
                requireNonNullElse(body.headers(), Map.of()),
                null);
        audit.run(
                "put the schedule %s, with %s for the queue %s"
                        .formatted(name, ValidationException.quote(body.cron()), body.queue()),
                () -> schedules.put(name, schedule, Map.of()));
        return ScheduleView.of(caller.findSchedule(schedules, name));
    }

    @GetMapping("/schedules/{name}")
    @RequiresScope(READ)
    ScheduleView getSchedule(Caller caller, @PathVariable String name, HttpServletRequest request) {
        return ScheduleView.of(payloads.read(request, 1, () -> List.of(caller.findSchedule(schedules, name)))
                .get(0));
    }

    @GetMapping("/schedules")
    @RequiresScope(READ)
    SchedulePage listSchedules(Caller caller, @Query PageQuery query, HttpServletRequest request) {
        String from = query.cursor() == null ? "" : QueueNames.require("cursor", query.cursor());
        List<StoredSchedule> found =
                payloads.read(request, PAGE_SIZE + 1, () -> schedules.list(from, PAGE_SIZE + 1, caller::sees));
        return new SchedulePage(
                found.stream().limit(PAGE_SIZE).map(ScheduleView::of).toList(),
                found.size() > PAGE_SIZE ? found.get(PAGE_SIZE).name() : null);
    }

    @DeleteMapping("/schedules/{name}")
    @RequiresScope(ADMIN)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void deleteSchedule(Caller caller, AuditLog audit, @PathVariable String name, @Body NoFields body) {
        refuseIfConfigured(caller.findSchedule(schedules, name));
        audit.run("delete the schedule " + name, () -> schedules.delete(name));
    }

    @PostMapping("/schedules/{name}/pause")
    @RequiresScope(ADMIN)
    ScheduleView pauseSchedule(Caller caller, AuditLog audit, @PathVariable String name, @Body NoFields body) {
        caller.findSchedule(schedules, name);
        audit.run("pause the schedule " + name, () -> schedules.pause(name));
        return ScheduleView.of(caller.findSchedule(schedules, name));
    }

    @PostMapping("/schedules/{name}/resume")
    @RequiresScope(ADMIN)
    ScheduleView resumeSchedule(Caller caller, AuditLog audit, @PathVariable String name, @Body NoFields body) {
        caller.findSchedule(schedules, name);
        audit.run("resume the schedule " + name, () -> schedules.resume(name));
        return ScheduleView.of(caller.findSchedule(schedules, name));
    }

    private static void refuseIfConfigured(StoredSchedule schedule) {
        if (schedule.configured()) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "The schedule '" + schedule.name()
                            + "' is in a running application's rowcall.schedules. Change it there.");
        }
    }

    record ScheduleRequest(
            String cron,
            @Nullable String zone,
            String queue,
            @Nullable RawValue payload,
            @Nullable String tenant,
            @Nullable Integer priority,
            @Nullable Map<String, String> headers) {}

    record PageQuery(@Nullable String cursor) {}

    record SchedulePage(
            List<ScheduleView> schedules, @Nullable String next) {}

    record ScheduleView(
            String name,
            String cron,
            String zone,
            String queue,
            RawValue payload,
            @Nullable String tenant,
            int priority,
            Map<String, String> headers,
            boolean paused,
            boolean configured,
            @Nullable Instant lastTick,
            List<Instant> nextTicks) {
        static ScheduleView of(StoredSchedule schedule) {
            return new ScheduleView(
                    schedule.name(),
                    schedule.cron(),
                    schedule.zone(),
                    schedule.queue(),
                    new RawValue(schedule.payload()),
                    schedule.tenant(),
                    schedule.priority(),
                    PayloadCodec.readHeaders(schedule.headers()),
                    schedule.paused(),
                    schedule.configured(),
                    schedule.lastTick(),
                    Stream.iterate(schedule.nextTick(), ScheduleService.cron(schedule.cron(), schedule.zone())::next)
                            .limit(schedule.paused() ? 0 : TICKS_SHOWN)
                            .toList());
        }
    }
}
