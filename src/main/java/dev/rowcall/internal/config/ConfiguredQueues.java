package dev.rowcall.internal.config;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** This process's configuration for the queues that it handles or names. */
public final class ConfiguredQueues {

    private final QueueProperties defaults;
    private final Set<String> worked;

    /** The entries of {@code rowcall.queues} that apply to each queue. A later entry overrides an earlier one. */
    private final Map<String, List<QueueProperties>> layers = new TreeMap<>();

    public ConfiguredQueues(RowcallProperties properties, Set<String> handled) {
        defaults = properties.defaults();
        worked = properties.worker().enabled() ? handled : Set.of();
        handled.forEach(queue -> layers.put(queue, new ArrayList<>()));
        List<String> problems = new ArrayList<>();
        properties.queues().forEach((key, given) -> {
            List<String> matches = handled.contains(key)
                    ? List.of()
                    : handled.stream()
                            .filter(queue -> QueueNames.inEnvironment(queue).equals(key))
                            .sorted()
                            .toList();
            if (matches.isEmpty()) {
                layers.computeIfAbsent(key, queue -> new ArrayList<>()).add(0, given);
            } else if (matches.size() == 1) {
                requireNonNull(layers.get(matches.get(0))).add(given);
            } else {
                problems.add(
                        "rowcall.queues.%s could mean any of the queues %s. Name one in brackets, as in rowcall.queues[%s]."
                                .formatted(key, matches, matches.get(0)));
            }
        });
        List<String> withoutSettings = handled.stream()
                .filter(queue -> requireNonNull(layers.get(queue)).isEmpty())
                .sorted()
                .toList();
        layers.keySet().stream()
                .filter(named -> !handled.contains(named))
                .forEach(named -> withoutSettings.stream()
                        .filter(queue -> QueueNames.looksLikeTypoOf(named, queue))
                        .forEach(queue -> problems.add(
                                ("rowcall.queues[%1$s] has no handler here, and looks like the queue '%2$s', which has one and no settings."
                                                + " Correct the name, or if they are two queues, give '%2$s' a setting too.")
                                        .formatted(named, queue))));
        ConfigurationException.ifAny(problems);
    }

    /** Returns the explicit settings, without defaults, of each queue that this process names or works. */
    public Map<String, QueueProperties> given() {
        Map<String, QueueProperties> byQueue = new TreeMap<>();
        layers.forEach((queue, given) -> {
            if (isWorked(queue) || !given.isEmpty()) {
                byQueue.put(queue, QueueProperties.merge(given));
            }
        });
        return byQueue;
    }

    /** Returns the same queues' settings with defaults applied. Other processes' settings are not included. */
    public Map<String, QueueSettings> settings() {
        Map<String, QueueSettings> byQueue = new TreeMap<>();
        given().forEach((queue, given) ->
                byQueue.put(queue, QueueSettings.of(defaults).with(given)));
        return byQueue;
    }

    /** Returns whether this process claims the queue's jobs. */
    public boolean isWorked(String queue) {
        return worked.contains(queue);
    }
}
