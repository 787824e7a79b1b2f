package dev.rowcall.internal.job;

import dev.rowcall.internal.runtime.ApplicationBeans;
import io.micrometer.core.instrument.Counter;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts and logs the messages that were published to a topic with no subscriber. */
final class DroppedMessages {

    private static final Logger LOG = LoggerFactory.getLogger(DroppedMessages.class);
    private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** Any producer can invent topics, and each topic costs a meter and a log line a minute. */
    private static final int MOST_TOPICS = 50;

    /** No topic can have this name. */
    private static final String OTHERS = "(other)";

    private final ApplicationBeans application;
    private final Map<String, Long> loggedAt = new HashMap<>();

    DroppedMessages(ApplicationBeans application) {
        this.application = application;
    }

    void count(String topic) {
        Counter.builder("rowcall.topic.dropped")
                .description("Messages that were published while their topic had no subscriber")
                .tag("topic", logAndTag(topic))
                .register(application.meters())
                .increment();
    }

    private synchronized String logAndTag(String topic) {
        String tag = loggedAt.containsKey(topic) || loggedAt.size() < MOST_TOPICS ? topic : OTHERS;
        Long last = loggedAt.get(tag);
        if (last == null || System.nanoTime() - last >= QUIET_NANOS) {
            loggedAt.put(tag, System.nanoTime());
            LOG.warn(
                    "A message for the topic '{}' was dropped, because it has no subscriber. Subscribe a queue with"
                            + " rowcall.queues.<name>.topics. The meter rowcall.topic.dropped counts all such messages.",
                    topic);
        }
        return tag;
    }
}
