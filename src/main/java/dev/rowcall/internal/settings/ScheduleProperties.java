package dev.rowcall.internal.settings;

import java.time.ZoneOffset;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A schedule.
 *
 * @param cron Five cron fields, or six with the second first.
 * @param zone Time zone of the expression.
 * @param queue Queue that gets a job at each tick.
 * @param payload Payload of those jobs, as JSON.
 */
public record ScheduleProperties(
        @DefaultValue("") String cron,
        @DefaultValue("UTC") String zone,
        @DefaultValue("") String queue,
        @DefaultValue("null") String payload) {

    public ScheduleProperties {
        queue = queue.strip();
    }

    /** Tells of each field that is wrong, by its name, and what is wrong with it. */
    public void check(BiConsumer<String, String> faults) {
        checkRequired("cron", cron, text -> Cron.parse(text, ZoneOffset.UTC), faults);
        QueueProperties.checkSyntax("zone", zone, Cron::zone, faults);
        checkRequired("queue", queue, QueueNames::check, faults);
    }

    private static void checkRequired(
            String name, String text, Consumer<String> parse, BiConsumer<String, String> faults) {
        if (text.isBlank()) {
            faults.accept(name, "is missing");
        } else {
            QueueProperties.checkSyntax(name, text, parse, faults);
        }
    }
}
