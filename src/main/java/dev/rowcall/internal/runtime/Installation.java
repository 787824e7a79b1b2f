package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.InstallationStore;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.function.Supplier;
import org.springframework.util.function.SingletonSupplier;

/** The database's identity and its clock. */
public final class Installation {

    private final PrivatePool pool;
    private final Supplier<UUID> id;

    /** The database's time when {@link System#nanoTime} was zero. */
    private final Supplier<Instant> clockOrigin;

    Installation(PrivatePool pool, InstallationStore store) {
        this.pool = pool;
        this.id = SingletonSupplier.of(store::id);
        this.clockOrigin =
                new CachedValue<>(Duration.ofMinutes(1), () -> pool.now().minusNanos(System.nanoTime()));
    }

    public UUID id() {
        return id.get();
    }

    /** Returns the database's time, usually without a query. The error is at most one query's round trip. */
    public Instant now() {
        return clockOrigin.get().plusNanos(System.nanoTime());
    }

    /** Queries the database's time, so that the result can be compared with the times in its rows. */
    public Instant exactNow() {
        return pool.onMaintenanceConnection(pool::now);
    }
}
