package dev.rowcall.internal.config;

import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The status events that a queue publishes for its finished jobs.
 *
 * @param topic Topic that gets a status event for each finished job. Default none.
 * @param states Which of succeeded, failed and cancelled are published. Default all three.
 */
public record Events(@Nullable String topic, @Nullable List<String> states) {
    static final List<String> FINISHED = List.of("succeeded", "failed", "cancelled");
    static final Events NONE = new Events(null, null);

    public Events {
        topic = topic == null ? null : topic.strip();
        if ("none".equalsIgnoreCase(topic)) {
            topic = null;
            states = null;
        } else if (states != null) {
            states = states.stream()
                    .map(state -> state.strip().toLowerCase(Locale.ROOT))
                    .distinct()
                    .toList();
        } else if (topic != null) {
            states = FINISHED;
        }
    }

    void check(BiConsumer<String, String> problems) {
        QueueProperties.checkSyntax("events.topic", topic, QueueNames::check, problems);
        if (topic == null && states != null) {
            problems.accept("events.topic", "is missing; " + QueueNames.RULE);
        }
        if (states != null && (states.isEmpty() || !FINISHED.containsAll(states))) {
            problems.accept("events.states", "must name some of " + FINISHED + ", and no other");
        }
    }
}
