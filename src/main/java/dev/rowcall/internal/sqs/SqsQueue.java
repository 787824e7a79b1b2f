package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.StoredQueue;
import java.time.Duration;
import java.util.Map;

/** A queue as the protocol sees it. Attributes that Rowcall has no setting for are among its annotations. */
record SqsQueue(StoredQueue row, QueueSettings settings) {

    static final int LARGEST_MESSAGE = 1 << 20;
    static final int LONGEST_VISIBILITY = 43_200;
    static final int LONGEST_DELAY = 900;
    static final int LONGEST_WAIT = 20;

    /** Stands for a visibility of zero, which a queue's setting cannot be. */
    static final Duration NO_VISIBILITY = Duration.ofMillis(1);

    private static final Map<String, String> DEFAULTS = Map.of(
            "DelaySeconds",
            "0",
            "MaximumMessageSize",
            Integer.toString(LARGEST_MESSAGE),
            "ReceiveMessageWaitTimeSeconds",
            "0",
            "SqsManagedSseEnabled",
            "false",
            "ContentBasedDeduplication",
            "false",
            "DeduplicationScope",
            "queue",
            "FifoThroughputLimit",
            "perQueue");

    static boolean isFifo(String name) {
        return name.endsWith(".fifo");
    }

    String name() {
        return row.name();
    }

    boolean isFifo() {
        return isFifo(name());
    }

    /** Empty for one that has no value. */
    String annotation(String attribute) {
        return row.annotations().getOrDefault(attribute, DEFAULTS.getOrDefault(attribute, ""));
    }

    int number(String attribute) {
        return Integer.parseInt(annotation(attribute));
    }
}
