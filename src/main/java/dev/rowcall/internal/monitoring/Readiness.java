package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.connection.PrivatePool;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;

/** Up while the database takes writes. Also reports whether notifications arrive, which affects only latency. */
public final class Readiness implements HealthIndicator {

    private final PrivatePool pool;
    private final Notifier notifier;

    Readiness(PrivatePool pool, Notifier notifier) {
        this.pool = pool;
        this.notifier = notifier;
    }

    @Override
    public Health health() {
        try {
            pool.checkWritable();
        } catch (DataAccessException e) {
            return Health.down()
                    .withDetail(
                            "database",
                            NestedExceptionUtils.getMostSpecificCause(e).toString())
                    .build();
        }
        String notifications = notifier.areArriving()
                .map(arriving -> arriving ? "arriving" : "not arriving")
                .orElse("off");
        return Health.up().withDetail("wakeUps", notifications).build();
    }
}
