package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.connection.NotificationChannel;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.dao.DataAccessException;

/**
 * Receives other processes' notifications. It pings itself, because behind a pooler or on a dead connection LISTEN
 * succeeds and then delivers nothing.
 */
public final class NotificationListener implements SmartInitializingSingleton {

    private static final Logger LOG = LoggerFactory.getLogger(NotificationListener.class);
    private static final Duration RECEIVE_TIMEOUT = Duration.ofSeconds(1);
    private static final long PING_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Reconnecting does not help behind a pooler, so a connection that has never delivered gets this many pings. */
    private static final int PINGS_BEFORE_RECONNECT = 12;

    private final Notifier notifier;
    private final NotificationChannel channel;
    private final BackgroundThread thread;
    private final CoalescingTask listenTask;

    private volatile NotificationChannel.@Nullable Subscription subscription;
    private volatile boolean stopped;

    private boolean warned;
    private long pingedAt;
    private int unansweredPings;

    NotificationListener(Notifier notifier, NotificationChannel channel, BackgroundThreads threads) {
        this.notifier = notifier;
        this.channel = channel;
        this.thread = threads.start("listener", Duration.ofMillis(500));
        this.listenTask = thread.task(Duration.ZERO, this::listen);
    }

    /** Starts after {@link Subscriptions}, so that every subscriber gets the {@code MISSED} sent on connecting. */
    @Override
    public void afterSingletonsInstantiated() {
        notifier.arriving = false;
        listenTask.trigger();
    }

    @PreDestroy
    void stop() {
        stopped = true;
        disconnect();
        thread.close();
        notifier.arriving = null;
    }

    private void listen() {
        try {
            NotificationChannel.Subscription open = subscription;
            if (open == null) {
                open = connect();
            }
            if (stopped) {
                disconnect();
                return;
            }
            open.receive(RECEIVE_TIMEOUT).forEach(this::onMessage);
            if (open.isOutdated()) {
                disconnect();
            } else if (System.nanoTime() - pingedAt > PING_NANOS) {
                checkAndPing();
            }
            listenTask.trigger();
        } catch (DataAccessException e) {
            disconnect();
            if (!stopped) {
                throw e;
            }
        }
    }

    private NotificationChannel.Subscription connect() {
        NotificationChannel.Subscription open = channel.listen();
        subscription = open;
        unansweredPings = 0;
        ping();
        notifier.pollAll();
        return open;
    }

    private void onMessage(String message) {
        Notification notification = Notification.parse(message).orElse(null);
        if (notification != null && !notifier.isOwn(message)) {
            notifier.sendLocally(notification);
        } else if (notification != null && notification.kind() == Notification.Kind.PING) {
            unansweredPings = 0;
            notifier.arriving = true;
            warned = false;
        }
    }

    private void checkAndPing() {
        if (unansweredPings >= (notifier.areArriving().orElse(false) ? 1 : PINGS_BEFORE_RECONNECT)) {
            disconnect();
            return;
        }
        if (unansweredPings > 0 && !warned) {
            warned = true;
            LOG.warn(
                    "Notifications do not arrive, so other processes' jobs start at the next poll. Behind a pooler in transaction mode,"
                            + " set rowcall.notifications.url to go around it, or rowcall.notifications.enabled=false.");
        }
        ping();
    }

    private void ping() {
        pingedAt = System.nanoTime();
        unansweredPings++;
        notifier.send(new Notification(Notification.Kind.PING, "-", 0));
    }

    private void disconnect() {
        NotificationChannel.Subscription open = subscription;
        subscription = null;
        // A thread that outlives the stop must not overwrite the state of the next start's listener.
        if (!stopped) {
            notifier.arriving = false;
        }
        if (open != null) {
            open.close();
        }
    }
}
