package dev.rowcall.internal.model;

/** Refuses settings that would send jobs round a cycle of queues. The message follows a setting's name. */
public final class QueueLoopException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public QueueLoopException(String queues, Throwable cause) {
        super(
                "would make jobs go round for ever, through the queues " + queues
                        + ". Drop one of their subscriptions, events or dead-letter queues.",
                cause);
    }
}
