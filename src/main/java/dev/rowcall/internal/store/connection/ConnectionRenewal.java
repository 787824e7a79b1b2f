package dev.rowcall.internal.store.connection;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when to replace all of Rowcall's own connections: when the host pool's user or URL changes, and when a
 * session is read-only or has lost its rights. Such a session passes validation, so a pool would keep it.
 */
public final class ConnectionRenewal implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(ConnectionRenewal.class);

    private static final long CHECK_MILLIS = 500;

    /** The pause between renewals. New sessions may fail too, and a troubled database needs no storm of logins. */
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** A read-only transaction, a missing right, an invalid authorization, and a role that was dropped. */
    private static final Set<String> SESSION_ERRORS = Set.of("25006", "42501", "28000", "42704");

    private final Connector connector;
    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, threads("rowcall-connections"));
    private final List<Runnable> evictions = new CopyOnWriteArrayList<>();
    private final AtomicLong renewals = new AtomicLong();
    private final AtomicBoolean renewalRequested = new AtomicBoolean();
    private String account;
    private long renewedAt = System.nanoTime() - RETRY_NANOS;

    ConnectionRenewal(Connector connector) {
        this.connector = connector;
        this.account = connector.settings().account();
        timer.setRemoveOnCancelPolicy(true);
    }

    /** Makes daemon threads that inherit no thread-locals, which a routing DataSource could use to pick a tenant. */
    public static ThreadFactory threads(String name) {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        return work -> {
            Thread thread = new Thread(null, work, name, 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(loader);
            return thread;
        };
    }

    void start() {
        var unused = timer.scheduleWithFixedDelay(this::check, CHECK_MILLIS, CHECK_MILLIS, TimeUnit.MILLISECONDS);
    }

    ScheduledExecutorService timer() {
        return timer;
    }

    void onRenewal(Runnable eviction) {
        evictions.add(eviction);
    }

    /** Call this before opening a connection outside the pools. The result turns true when it should be replaced. */
    BooleanSupplier expiry() {
        long renewalsAtOpen = renewals.get();
        long openedAt = System.nanoTime();
        Duration lifetime = connector.settings().lifetime();
        return () -> renewals.get() != renewalsAtOpen
                || (!lifetime.isZero()
                        && Duration.ofNanos(System.nanoTime() - openedAt).compareTo(lifetime) > 0);
    }

    void failed(SQLException failure) {
        if (failure.getSQLState() != null && SESSION_ERRORS.contains(failure.getSQLState())) {
            requestRenewal();
        }
    }

    void requestRenewal() {
        renewalRequested.set(true);
    }

    private void check() {
        try {
            String current = connector.settings().account();
            if (!current.equals(account)) {
                account = current;
                LOG.info("The DataSource has a new user or URL, so Rowcall replaces its own connections");
                renew();
            } else if (renewalRequested.get() && System.nanoTime() - renewedAt >= RETRY_NANOS) {
                renew();
            }
        } catch (RuntimeException e) {
            LOG.debug("Could not read the DataSource's settings", e);
        }
    }

    private void renew() {
        renewalRequested.set(false);
        renewedAt = System.nanoTime();
        renewals.incrementAndGet();
        evictions.forEach(Runnable::run);
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
