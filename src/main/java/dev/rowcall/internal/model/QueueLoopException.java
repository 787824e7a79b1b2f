package dev.rowcall.internal.model;

/** Settings that were not stored. Its message goes on from the name of a setting. */
public final class QueueLoopException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public QueueLoopException(String queues, Throwable cause) {
        super(
                "would make jobs go round for ever, through the queues " + queues
                        + ". Drop one of their subscriptions, events or dead-letter queues.",
                cause);
    }
}
