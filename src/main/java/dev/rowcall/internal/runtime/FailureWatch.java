package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.ReadOnlySessions;
import jakarta.annotation.PreDestroy;
import org.springframework.scheduling.annotation.Scheduled;

/** Logs the counts of suppressed lines, and discards connections that a failover has left read-only. */
public final class FailureWatch {

    private final AttemptLog attemptLog;
    private final PrivatePool pool;
    private final ReadOnlySessions readOnlySessions;

    FailureWatch(FailureLog failureLog, AttemptLog attemptLog, PrivatePool pool, HostDatabase host) {
        this.attemptLog = attemptLog;
        this.pool = pool;
        this.readOnlySessions = host.readOnlySessions();
        failureLog.onReadOnly(readOnlySessions::suspect);
    }

    @Scheduled(fixedDelay = 1000, scheduler = "failures")
    void check() {
        attemptLog.logDueCounts();
        if (readOnlySessions.isSuspected()) {
            // This throws until the database takes writes again. Until then, new connections would be read-only too.
            pool.checkWritable();
            readOnlySessions.discard();
        }
    }

    @PreDestroy
    void stop() {
        attemptLog.logAllCounts();
    }
}
