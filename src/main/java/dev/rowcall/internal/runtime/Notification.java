package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.WaitingJob;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A hint that a queue has changed. Any notification may be lost, so none carries a fact that polling would not find.
 *
 * @param since for {@code READY}, the earliest due time among the jobs; for {@code DEADLINE}, the earliest deadline. In
 *     microseconds since 1970
 */
public record Notification(Kind kind, String queue, long since) {

    /** What has happened. */
    public enum Kind {
        /** Jobs can be claimed. */
        READY,
        /** A job has a new due time in the future. */
        SCHEDULED,
        /** A blocked job was enqueued by a caller that cannot run the unblocker itself, such as the SQL function. */
        BLOCKED,
        /** A job, which may have been running, was cancelled or purged. */
        CANCELLED,
        /** The queue's settings have changed, or the queue was paused or resumed. */
        CHANGED,
        /** A job with an {@code expireAt} was enqueued. */
        DEADLINE,
        /** A schedule has a new next tick. */
        TICK,
        /** Notifications may have been missed, for any queue. This kind never leaves its process. */
        MISSED,
        /** A listener tests whether notifications reach it. */
        PING
    }

    /** Says that a limit of the queue may allow another claim. */
    public static Notification ofFreePlace(String queue) {
        return new Notification(Kind.READY, queue, Long.MAX_VALUE);
    }

    /** Returns the fewest notifications that announce all these jobs. */
    public static Collection<Notification> of(List<WaitingJob> jobs) {
        Map<Notification, Notification> byKindAndQueue = new HashMap<>();
        for (WaitingJob job : jobs) {
            new Notification(job.due() ? Kind.READY : Kind.SCHEDULED, job.queue(), job.runAt())
                    .mergeInto(byKindAndQueue);
        }
        return byKindAndQueue.values();
    }

    /** Whether a poller must poll to act on this notification, given whether it serves the notification's queue. */
    public boolean asksForPoll(boolean servesQueue) {
        return kind == Kind.MISSED
                || (servesQueue && (kind == Kind.SCHEDULED || kind == Kind.CHANGED || kind == Kind.CANCELLED));
    }

    /** Keeps one notification for each kind and queue: the one with the earliest time. */
    void mergeInto(Map<Notification, Notification> byKindAndQueue) {
        byKindAndQueue.merge(
                new Notification(kind, queue, 0), this, (one, other) -> one.since <= other.since ? one : other);
    }

    /** The SQL function {@code enqueue} writes the same format. */
    String format(String sender) {
        return sender + ' ' + kind + ' ' + queue + ' ' + since;
    }

    /** Returns empty for a message from a newer build, or from something other than Rowcall. */
    static Optional<Notification> parse(String message) {
        String[] words = message.split(" ", -1);
        try {
            return words.length < 4
                    ? Optional.empty()
                    : Optional.of(new Notification(Kind.valueOf(words[1]), words[2], Long.parseLong(words[3])));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
