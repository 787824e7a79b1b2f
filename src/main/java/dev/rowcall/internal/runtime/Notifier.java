package dev.rowcall.internal.runtime;

import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.store.WaitingJob;
import dev.rowcall.internal.store.connection.NotificationChannel;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Delivers notifications to this process at once, and to other processes through NOTIFY. NOTIFY takes a global lock at
 * commit, so it is sent on Rowcall's own connection and not in the caller's transaction. Bursts are merged.
 */
public final class Notifier {

    private static final Duration NOTIFY_GAP = Duration.ofMillis(5);

    private final String sender = UUID.randomUUID().toString();
    private final List<Subscriber> subscribers = new CopyOnWriteArrayList<>();
    private final Map<Notification, Notification> outbox = new HashMap<>();
    private final NotificationChannel channel;
    private final RowcallProperties properties;
    private final BackgroundThread thread;
    private final CoalescingTask flushTask;

    /** Set by the {@link NotificationListener}; null while there is none. */
    volatile @Nullable Boolean arriving;

    Notifier(NotificationChannel channel, RowcallProperties properties, BackgroundThreads threads) {
        this.channel = channel;
        this.properties = properties;
        this.thread = threads.start("notifier", Duration.ofSeconds(1));
        this.flushTask = thread.task(NOTIFY_GAP, this::flush);
    }

    public void subscribe(Subscriber subscriber) {
        subscribers.add(subscriber);
    }

    void unsubscribe(Collection<Subscriber> leaving) {
        subscribers.removeAll(leaving);
    }

    /** Tells all processes of these jobs when the current transaction has committed, or at once if there is none. */
    public void announceAfterCommit(List<WaitingJob> jobs) {
        Collection<Notification> notifications = Notification.of(jobs);
        AfterCommit.run(() -> notifications.forEach(this::send));
    }

    public void send(Notification notification) {
        sendLocally(notification);
        if (properties.notifications().enabled()) {
            synchronized (outbox) {
                notification.mergeInto(outbox);
            }
            flushTask.trigger();
        }
    }

    /** Passes the notification to this process alone. */
    public void sendLocally(Notification notification) {
        subscribers.forEach(subscriber -> subscriber.onNotification(notification));
    }

    /** Makes this process poll all its queues. */
    public void pollAll() {
        sendLocally(new Notification(Notification.Kind.MISSED, "-", 0));
    }

    /** Whether other processes' notifications reach this one. Empty if it does not listen for them. */
    public Optional<Boolean> areArriving() {
        return Optional.ofNullable(arriving);
    }

    /** How often to check for work that notifications announce: every tenth poll if they arrive, or else every poll. */
    public Duration fallbackInterval() {
        return properties.worker().pollInterval().multipliedBy(areArriving().orElse(false) ? 10 : 1);
    }

    boolean isOwn(String message) {
        return message.startsWith(sender);
    }

    private void flush() {
        List<String> messages;
        synchronized (outbox) {
            messages = outbox.values().stream()
                    .map(notification -> notification.format(sender))
                    .toList();
            outbox.clear();
        }
        if (!messages.isEmpty()) {
            channel.send(messages);
        }
    }

    /** Sends the remaining notifications, so that a short-lived producer's last jobs are still announced. */
    @PreDestroy
    void stop() {
        thread.closeAfter(this::flush);
    }

    /** Receives notifications. A background bean that implements this is subscribed for as long as it runs. */
    public interface Subscriber {

        /** Called on the sender's thread, so it must be quick. */
        void onNotification(Notification notification);
    }
}
