package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.connection.NotificationChannel;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;

/**
 * Hears other processes' signals. It pings itself, because a pooler or a silent network takes LISTEN without an error
 * and then delivers nothing.
 */
public final class NotificationListener {

    private static final Logger LOG = LoggerFactory.getLogger(NotificationListener.class);
    private static final Duration WAIT = Duration.ofSeconds(1);
    private static final long PING_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Reconnecting does not help behind a pooler, so it is tried less often where no ping has ever come back. */
    private static final int PINGS_FOR_A_DEAF_CONNECTION = 12;

    private final Notifier signals;

    private final BackgroundThread loop;
    private final CoalescingTask alarm;

    private volatile NotificationChannel.@Nullable Subscription subscription;
    private volatile boolean stopped;

    private boolean warned;
    private long pingedAt;
    private int unanswered;

    public NotificationListener(Notifier signals, BackgroundThreads loops) {
        this.signals = signals;
        this.loop = loops.start("listener");
        this.alarm = loop.alarm(Duration.ZERO, this::listen);
    }

    public void start() {
        alarm.ring();
    }

    /** Whether the last ping that has had its time came back. */
    public boolean hears() {
        return signals.arriving;
    }

    public void stop() {
        stopped = true;
        disconnect();
        loop.stop(Duration.ofMillis(500));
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
            alarm.ring();
        } catch (DataAccessException e) {
            disconnect();
            if (!stopped) {
                throw e;
            }
        }
    }

    private NotificationChannel.Subscription connect() {
        NotificationChannel.Subscription open = signals.channel().listen();
        subscription = open;
        unanswered = 0;
        ping();
        signals.lookAgain();
        return open;
    }

    private void hear(String message) {
        Notification signal = Notification.parse(message).orElse(null);
        if (signal != null && !signals.isOwn(message)) {
            signals.deliver(signal);
        } else if (signal != null && signal.kind() == Notification.Kind.PING) {
            unanswered = 0;
            signals.arriving = true;
            warned = false;
        }
    }

    private void checkAndPing() {
        if (unanswered >= (hears() ? 1 : PINGS_FOR_A_DEAF_CONNECTION)) {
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
        signals.send(new Notification(Notification.Kind.PING, "-", 0));
    }

    private void disconnect() {
        NotificationChannel.Subscription open = subscription;
        subscription = null;
        signals.arriving = false;
        if (open != null) {
            open.close();
        }
    }
}
