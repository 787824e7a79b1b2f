package dev.rowcall.internal.actuator;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.OldestSnapshot;
import dev.rowcall.internal.wakeup.FailureLog;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.TimeUnit;
import org.springframework.dao.DataAccessException;

/** The gauge of how long cleanup has been held back. */
public final class SnapshotAge implements MeterBinder {
    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final OldestSnapshot snapshot;
    private final FailureLog failureLog;
    private String heldId = "";
    private long heldSince;
    private double seconds;
    private long freshUntil = System.nanoTime();

    public SnapshotAge(Core core) {
        this.snapshot = new OldestSnapshot(core.pool());
        this.failureLog = core.loops().failureLog();
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder("rowcall.snapshot.oldest", this::read)
                .description("Age of the oldest snapshot or transaction that keeps vacuum from removing dead rows")
                .baseUnit("seconds")
                .register(registry);
    }

    /** In seconds; NaN while the database is away. */
    public synchronized double read() {
        if (System.nanoTime() - freshUntil >= 0) {
            try {
                seconds = snapshot.oldest().map(this::age).orElse(0.0);
            } catch (DataAccessException e) {
                seconds = Double.NaN;
                failureLog.report("Finding the oldest snapshot", e);
            }
            freshUntil = System.nanoTime() + FRESH_NANOS;
        }
        return seconds;
    }

    /** PostgreSQL hides when another user's transaction began, but not its id, so that is timed from here. */
    private double age(OldestSnapshot.Holder holder) {
        if (!holder.transactionId().equals(heldId)) {
            heldId = holder.transactionId();
            heldSince = System.nanoTime();
        }
        return Math.max(holder.seconds(), (System.nanoTime() - heldSince) / 1e9);
    }
}
