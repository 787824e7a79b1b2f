package dev.rowcall.faults.worker;

import dev.rowcall.NewJob;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** One producer's transaction. It stays open for some time after its last enqueue. */
public record Order(List<Item> items, int openMillis, boolean rollsBack) {
    /**
     * One job, or a message to all that subscribe to a topic.
     *
     * @param options any of group, debounce, unique, expireAt and tenant
     * @param afterPrevious whether it also runs after the item before it
     */
    public record Item(
            String destination,
            Task task,
            int delayMillis,
            int priority,
            Map<String, String> options,
            List<Long> parents,
            boolean afterPrevious) {
        NewJob applyTo(NewJob plain) {
            NewJob job = plain.delay(Duration.ofMillis(delayMillis))
                    .priority(priority)
                    .after(parents);
            for (Map.Entry<String, String> option : options.entrySet()) {
                job = switch (option.getKey()) {
                    case "group" -> job.group(option.getValue());
                    case "debounce" -> job.debounce(option.getValue());
                    case "unique" -> job.unique(option.getValue());
                    case "expireAt" -> job.expireAt(Instant.parse(option.getValue()));
                    default -> job.tenant(option.getValue());
                };
            }
            return job;
        }
    }

    /** What the application publishes. */
    interface Event {}

    record Placed(long serial) implements Event {}

    /** A job that an order has made, or else the one that had its unique key. */
    public record Made(long serial, long id, boolean created) {}
}
