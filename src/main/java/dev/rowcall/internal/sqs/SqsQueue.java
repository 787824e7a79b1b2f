package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.StoredQueue;
import java.time.Duration;
import java.util.Map;

/** A queue as SQS clients see it. Attributes with no matching Rowcall setting are stored as annotations. */
record SqsQueue(StoredQueue stored, QueueSettings settings) {

    static final int MAX_MESSAGE_BYTES = 1 << 20;
    static final int MAX_VISIBILITY_SECONDS = 43_200;
    static final int MAX_DELAY_SECONDS = 900;
    static final int MAX_WAIT_SECONDS = 20;

    /** Stands for a visibility timeout of zero, which the queue setting does not allow. */
    static final Duration ZERO_VISIBILITY = Duration.ofMillis(1);

    private static final Map<String, String> DEFAULTS = Map.of(
            "DelaySeconds",
            "0",
            "MaximumMessageSize",
            Integer.toString(MAX_MESSAGE_BYTES),
            "ReceiveMessageWaitTimeSeconds",
            "0",
            "SqsManagedSseEnabled",
            "false",
            "ContentBasedDeduplication",
            "false",
            Deduplication.SCOPE,
            "queue",
            "FifoThroughputLimit",
            "perQueue");

    static boolean isFifo(String name) {
        return name.endsWith(".fifo");
    }

    String name() {
        return stored.name();
    }

    boolean isFifo() {
        return isFifo(name());
    }

    /** Returns the attribute's value, or its default, or empty if it has neither. */
    String annotation(String attribute) {
        return stored.annotations().getOrDefault(attribute, DEFAULTS.getOrDefault(attribute, ""));
    }

    int intAnnotation(String attribute) {
        return Integer.parseInt(annotation(attribute));
    }
}
