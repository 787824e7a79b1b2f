package dev.rowcall.internal.config;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What this process's configuration says of the queues that it handles or names. */
public final class ConfiguredQueues {

    private final QueueProperties defaults;
    private final Set<String> worked;

    /** For each queue, the entries that speak of it, weakest first. */
    private final Map<String, List<QueueProperties>> layers = new TreeMap<>();

    public ConfiguredQueues(RowcallProperties properties, Set<String> handled) {
        defaults = properties.defaults();
        worked = properties.worker().enabled() ? handled : Set.of();
        handled.forEach(queue -> layers.put(queue, new ArrayList<>()));
        List<String> faults = new ArrayList<>();
        properties.queues().forEach((key, given) -> {
            List<String> meant = handled.contains(key)
                    ? List.of()
                    : handled.stream()
                            .filter(queue -> QueueNames.inEnvironment(queue).equals(key))
                            .sorted()
                            .toList();
            if (meant.isEmpty()) {
                layers.computeIfAbsent(key, queue -> new ArrayList<>()).add(0, given);
            } else if (meant.size() == 1) {
                requireNonNull(layers.get(meant.get(0))).add(given);
            } else {
                faults.add(
                        "rowcall.queues.%s could mean any of the queues %s. Name one in brackets, as in rowcall.queues[%s]."
                                .formatted(key, meant, meant.get(0)));
            }
        });
        List<String> unnamed = handled.stream()
                .filter(queue -> requireNonNull(layers.get(queue)).isEmpty())
                .sorted()
                .toList();
        layers.keySet().stream()
                .filter(named -> !handled.contains(named))
                .forEach(named -> unnamed.stream()
                        .filter(queue -> QueueNames.looksLikeASlipFor(named, queue))
                        .forEach(queue -> faults.add(
                                ("rowcall.queues[%1$s] has no handler here, and looks like the queue '%2$s', which has one and no settings."
                                                + " Correct the name, or if they are two queues, give '%2$s' a setting too.")
                                        .formatted(named, queue))));
        ConfigurationException.ifAny(faults);
    }

    /** What is given for each queue that this process has a say in: one that it names, or works. Defaults are left out. */
    public Map<String, QueueProperties> given() {
        Map<String, QueueProperties> byQueue = new TreeMap<>();
        layers.forEach((queue, given) -> {
            if (isWorked(queue) || !given.isEmpty()) {
                byQueue.put(queue, QueueProperties.merge(given));
            }
        });
        return byQueue;
    }

    /** The whole settings of the same queues, as this process alone would have them. */
    public Map<String, QueueSettings> settings() {
        Map<String, QueueSettings> byQueue = new TreeMap<>();
        given().forEach((queue, given) ->
                byQueue.put(queue, QueueSettings.of(defaults).with(given)));
        return byQueue;
    }

    /** Whether this process takes the queue's jobs. */
    public boolean isWorked(String queue) {
        return worked.contains(queue);
    }
}
