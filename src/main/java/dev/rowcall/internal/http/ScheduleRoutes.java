package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.schedule.ScheduleService;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.util.RawValue;

/** Makes, reads and deletes schedules. A key reaches those whose queue it may see. */
@RestController
final class ScheduleRoutes {
    private static final int PAGE = 20;
    private static final int TICKS_SHOWN = 5;

    private final ScheduleService schedules;
    private final SchedulePayloads payloads;

    ScheduleRoutes(ScheduleService schedules, SchedulePayloads payloads) {
        this.payloads = payloads;
        this.schedules = schedules;
    }

    @PutMapping("/schedules/{name}")
    @Route(scope = ApiKey.Scope.ADMIN, summary = "Make or replace a schedule")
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
                null);
        audit.run(
                "put the schedule %s, with %s for the queue %s"
                        .formatted(name, ValidationException.quote(body.cron()), body.queue()),
                () -> schedules.put(name, schedule));
        return ScheduleView.of(find(caller, name));
    }

    @GetMapping("/schedules/{name}")
    @Route(scope = ApiKey.Scope.READ, summary = "Read a schedule and its next ticks")
    ScheduleView getSchedule(Caller caller, @PathVariable String name, HttpServletRequest request) {
        return ScheduleView.of(
                payloads.read(request, 1, () -> List.of(find(caller, name))).get(0));
    }

    @GetMapping("/schedules")
    @Route(scope = ApiKey.Scope.READ, summary = "List schedules by name")
    SchedulePage listSchedules(Caller caller, @Query PageQuery query, HttpServletRequest request) {
        String from = query.cursor() == null ? "" : QueueNames.require("cursor", query.cursor());
        List<StoredSchedule> found =
                payloads.read(request, PAGE + 1, () -> schedules.list(from, PAGE + 1, caller::sees));
        return new SchedulePage(
                found.stream().limit(PAGE).map(ScheduleView::of).toList(),
                found.size() > PAGE ? found.get(PAGE).name() : null);
    }

    @DeleteMapping("/schedules/{name}")
    @Route(scope = ApiKey.Scope.ADMIN, summary = "Delete a schedule")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void deleteSchedule(Caller caller, AuditLog audit, @PathVariable String name, @Body Body.Nothing body) {
        refuseIfConfigured(find(caller, name));
        audit.run("delete the schedule " + name, () -> schedules.delete(name));
    }

    private StoredSchedule find(Caller caller, String name) {
        return schedules
                .find(name)
                .filter(schedule -> caller.sees(schedule.queue()))
                .orElseThrow(() -> ApiException.noSchedule(name));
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
            @About("Five cron fields, or six with the second first.")
            String cron,

            @About("Such as Europe/Berlin. Default UTC.") @Nullable
            String zone,

            @About("The queue that gets a job at each tick.")
            String queue,

            @About("Any JSON value. Default null.") @Nullable
            RawValue payload) {}

    record PageQuery(
            @About("The last page's next.") @Nullable String cursor) {}

    record SchedulePage(
            List<ScheduleView> schedules,

            @About("The cursor of the next page, or null after the last.") @Nullable
            String next) {}

    record ScheduleView(
            String name,
            String cron,
            String zone,
            String queue,
            RawValue payload,

            @About("Whether it comes from an application's properties.")
            boolean configured,

            @Nullable Instant lastTick,
            @About("The next five.") List<Instant> nextTicks) {
        static ScheduleView of(StoredSchedule schedule) {
            return new ScheduleView(
                    schedule.name(),
                    schedule.cron(),
                    schedule.zone(),
                    schedule.queue(),
                    new RawValue(schedule.payload()),
                    schedule.configured(),
                    schedule.lastTick(),
                    Stream.iterate(schedule.nextTick(), ScheduleService.cron(schedule.cron(), schedule.zone())::next)
                            .limit(TICKS_SHOWN)
                            .toList());
        }
    }
}
