package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.connection.NotificationChannel;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Passes signals to this process at once, and to the others through NOTIFY. NOTIFY takes a global lock at commit, so it
 * stays out of the caller's transaction and leaves on Rowcall's own connection, with bursts folded together.
 */
public final class Notifier implements AutoCloseable {

    private static final Duration NOTIFY_GAP = Duration.ofMillis(5);

    private final String sender = UUID.randomUUID().toString();
    private final List<Consumer<Notification>> subscribers = new CopyOnWriteArrayList<>();
    private final Map<Notification, Notification> outbox = new HashMap<>();
    private final NotificationChannel channel;
    private final boolean notifies;
    private final BackgroundThread loop;
    private final CoalescingTask notifier;
    /** Whether the listener's last ping that has had its time came back. */
    volatile boolean arriving;

    private volatile Consumer<Duration> onLease = visibility -> {};

    public Notifier(NotificationChannel channel, boolean notifies, BackgroundThreads loops) {
        this.channel = channel;
        this.notifies = notifies;
        this.loop = loops.start("notifier");
        this.notifier = loop.alarm(NOTIFY_GAP, this::flush);
    }

    /** The subscriber is called on the sender's thread, so it must be quick. Running the answer unsubscribes it. */
    public Runnable subscribe(Consumer<Notification> subscriber) {
        subscribers.add(subscriber);
        return () -> subscribers.remove(subscriber);
    }

    /** Sends them when the current transaction has committed, or at once if there is none. */
    public void sendAfterCommit(Collection<Notification> signals) {
        afterCommit(() -> signals.forEach(this::send));
    }

    /** Runs it when the current transaction has committed or may have, or at once if there is none. */
    public static void afterCommit(Runnable action) {
        if (!TransactionSynchronizationManager.isSynchronizationActive()) {
            action.run();
            return;
        }
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                if (status != STATUS_ROLLED_BACK) {
                    action.run();
                }
            }
        });
    }

    public void send(Notification signal) {
        deliver(signal);
        if (notifies) {
            synchronized (outbox) {
                signal.mergeInto(outbox);
            }
            notifier.ring();
        }
    }

    /** Tells this process's upkeep of a lease that will lapse in this time. Other processes look for themselves. */
    public void leased(Duration visibility) {
        onLease.accept(visibility);
    }

    public void onLease(Consumer<Duration> upkeep) {
        onLease = upkeep;
    }

    /** Has this process poll all its queues. */
    public void lookAgain() {
        deliver(new Notification(Notification.Kind.MISSED, "-", 0));
    }

    /** How long a chore that signals announce may go without a look: ten polls while they arrive, and otherwise one. */
    public Duration patience(Duration pollInterval) {
        return arriving ? pollInterval.multipliedBy(10) : pollInterval;
    }

    /** Passes it to this process alone. */
    public void deliver(Notification signal) {
        subscribers.forEach(subscriber -> subscriber.accept(signal));
    }

    boolean isOwn(String message) {
        return message.startsWith(sender);
    }

    NotificationChannel channel() {
        return channel;
    }

    private void flush() {
        List<String> messages;
        synchronized (outbox) {
            messages = outbox.values().stream()
                    .map(signal -> signal.format(sender))
                    .toList();
            outbox.clear();
        }
        if (!messages.isEmpty()) {
            channel.send(messages);
        }
    }

    /** A short-lived producer still wakes the workers for its last jobs. */
    @Override
    public void close() {
        loop.stopAfter(this::flush, Duration.ofSeconds(1));
    }
}
