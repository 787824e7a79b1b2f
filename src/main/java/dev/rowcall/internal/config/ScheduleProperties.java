package dev.rowcall.internal.config;

import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A schedule, which enqueues a job at each tick of a cron expression.
 *
 * @param cron Five cron fields, or six with the second first. A "-" switches the schedule off.
 * @param zone Time zone of the expression.
 * @param queue Queue that gets a job at each tick.
 * @param payload Payload of those jobs, as JSON.
 * @param tenant Tenant of those jobs.
 * @param priority Priority of those jobs, from 0 to 9.
 * @param headers Headers of those jobs.
 * @param sharedWith Other applications, by spring.application.name, that may have a schedule of this name too.
 */
public record ScheduleProperties(
        @DefaultValue("") String cron,
        @DefaultValue("UTC") String zone,
        @DefaultValue("") String queue,
        @DefaultValue("null") String payload,
        @Nullable String tenant,
        @DefaultValue("4") int priority,
        @DefaultValue Map<String, String> headers,
        @Nullable List<String> sharedWith) {

    public ScheduleProperties {
        queue = queue.strip();
    }

    /** Returns whether the cron expression is "-", which disables the schedule as in Spring's {@code @Scheduled}. */
    public boolean switchedOff() {
        return PastedText.clean(cron).equals("-");
    }

    /** Reports each invalid field to {@code problems}, as the field's name and what is wrong with its value. */
    public void check(BiConsumer<String, String> problems) {
        checkRequired("cron", cron, text -> Cron.parse(text, ZoneOffset.UTC), problems);
        QueueProperties.checkSyntax("zone", zone, Cron::zone, problems);
        checkRequired("queue", queue, QueueNames::check, problems);
        List<Runnable> checks = List.of(
                () -> Optional.ofNullable(tenant).ifPresent(key -> JobFields.key("tenant", key)),
                () -> JobFields.priority(priority),
                () -> JobFields.headers(headers));
        for (Runnable check : checks) {
            try {
                check.run();
            } catch (ValidationException e) {
                problems.accept(e.field(), e.problem().replaceFirst("\\.$", ""));
            }
        }
    }

    private static void checkRequired(
            String name, String text, Consumer<String> parse, BiConsumer<String, String> problems) {
        if (text.isBlank()) {
            problems.accept(name, "is missing");
        } else {
            QueueProperties.checkSyntax(name, text, parse, problems);
        }
    }
}
