package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.WaitingJob;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A hint that a queue has changed. Any signal may be lost, so none carries a fact that polling would not find.
 *
 * @param since for {@code READY}, the earliest due time among the jobs, in microseconds since 1970
 */
public record Notification(Kind kind, String queue, long since) {

    /** What has happened. */
    public enum Kind {
        /** Jobs can be claimed. */
        READY,
        /** A job has a new due time that has not come. */
        SCHEDULED,
        /** A job was enqueued blocked, by something that cannot look after that itself. */
        BLOCKED,
        /** A job, which may have been running, was cancelled or purged. */
        CANCELLED,
        /** Its settings have changed, or it was paused or resumed. */
        CHANGED,
        /** Any signal may have been missed, for any queue. This one never leaves its process. */
        MISSED,
        /** Nothing: a listener tests whether signals reach it. */
        PING
    }

    /** As few signals as tell of all these jobs. */
    public static Collection<Notification> of(List<WaitingJob> jobs) {
        Map<Notification, Notification> byTopic = new HashMap<>();
        for (WaitingJob job : jobs) {
            new Notification(job.due() ? Kind.READY : Kind.SCHEDULED, job.queue(), job.runAt()).mergeInto(byTopic);
        }
        return byTopic.values();
    }

    /** Whether only a poll can tell what this means to a listener that serves its queue, or does not. */
    public boolean asksForPoll(boolean servesQueue) {
        return kind == Kind.MISSED
                || (servesQueue && (kind == Kind.SCHEDULED || kind == Kind.CHANGED || kind == Kind.CANCELLED));
    }

    /** Keeps one signal of each kind for each queue: the one that names the earliest time. */
    void mergeInto(Map<Notification, Notification> byTopic) {
        byTopic.merge(new Notification(kind, queue, 0), this, (one, other) -> one.since <= other.since ? one : other);
    }

    /** The SQL function {@code enqueue} writes the same format. */
    String format(String sender) {
        return sender + ' ' + kind + ' ' + queue + ' ' + since;
    }

    /** Empty for a message that a newer build, or something other than Rowcall, has sent. */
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
