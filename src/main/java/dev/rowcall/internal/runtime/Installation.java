package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** The database's identity and its clock, each kept so that a request need not ask for it. */
public final class Installation {

    private static final long FRESH_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final PrivatePool pool;
    private final SingletonSupplier<UUID> id;
    private volatile @Nullable Reading last;

    public Installation(PrivatePool pool) {
        this.pool = pool;
        this.id = SingletonSupplier.of(() -> pool.sql()
                .single("SELECT id FROM rowcall.installation", Map.of(), row -> row.getObject(1, UUID.class)));
    }

    public UUID id() {
        return id.obtain();
    }

    /** Off by no more than one statement takes. */
    public Instant now() {
        Reading reading = last;
        if (reading == null || System.nanoTime() - reading.nanos() > FRESH_NANOS) {
            reading = new Reading(pool.now(), System.nanoTime());
            last = reading;
        }
        return reading.time().plusNanos(System.nanoTime() - reading.nanos());
    }

    private record Reading(Instant time, long nanos) {}
}
