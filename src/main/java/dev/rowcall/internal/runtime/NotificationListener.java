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
 * Hears other processes' signals. It pings itself, because a pooler or a silent network takes LISTEN without an error
 * and then delivers nothing.
 */
public final class NotificationListener implements SmartInitializingSingleton {

    private static final Logger LOG = LoggerFactory.getLogger(NotificationListener.class);
    private static final Duration WAIT = Duration.ofSeconds(1);
    private static final long PING_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Reconnecting does not help behind a pooler, so it is tried less often where no ping has ever come back. */
    private static final int PINGS_FOR_A_DEAF_CONNECTION = 12;

    private final Notifier notifier;
    private final NotificationChannel channel;
    private final BackgroundThread loop;
    private final CoalescingTask alarm;

    private volatile NotificationChannel.@Nullable Subscription subscription;
    private volatile boolean stopped;

    private boolean warned;
    private long pingedAt;
    private int unanswered;

    NotificationListener(Notifier notifier, NotificationChannel channel, BackgroundThreads threads) {
        this.notifier = notifier;
        this.channel = channel;
        this.loop = threads.start("listener", Duration.ofMillis(500));
        this.alarm = loop.task(Duration.ZERO, this::listen);
    }

    /** It starts after the {@link Subscriptions}, so that every bean hears it say that notifications may have been missed. */
    @Override
    public void afterSingletonsInstantiated() {
        notifier.arriving = false;
        alarm.trigger();
    }

    @PreDestroy
    void stop() {
        stopped = true;
        disconnect();
        loop.close();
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
            open.receive(WAIT).forEach(this::hear);
            if (open.isOutdated()) {
                disconnect();
            } else if (System.nanoTime() - pingedAt > PING_NANOS) {
                checkAndPing();
            }
            alarm.trigger();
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
        unanswered = 0;
        ping();
        notifier.pollAll();
        return open;
    }

    private void hear(String message) {
        Notification signal = Notification.parse(message).orElse(null);
        if (signal != null && !notifier.isOwn(message)) {
            notifier.sendLocally(signal);
        } else if (signal != null && signal.kind() == Notification.Kind.PING) {
            unanswered = 0;
            notifier.arriving = true;
            warned = false;
        }
    }

    private void checkAndPing() {
        if (unanswered >= (notifier.areArriving().orElse(false) ? 1 : PINGS_FOR_A_DEAF_CONNECTION)) {
            disconnect();
            return;
        }
        if (unanswered > 0 && !warned) {
            warned = true;
            LOG.warn(
                    "Wake-ups do not arrive, so other processes' jobs start at the next poll. Behind a pooler in transaction mode,"
                            + " set rowcall.notifications.url to go around it, or rowcall.notifications.enabled=false.");
        }
        ping();
    }

    private void ping() {
        pingedAt = System.nanoTime();
        unanswered++;
        notifier.send(new Notification(Notification.Kind.PING, "-", 0));
    }

    private void disconnect() {
        NotificationChannel.Subscription open = subscription;
        subscription = null;
        notifier.arriving = false;
        if (open != null) {
            open.close();
        }
    }
}
