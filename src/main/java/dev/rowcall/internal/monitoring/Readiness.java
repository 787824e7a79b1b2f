package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.NotificationListener;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;

/** Follows the database. It also says whether wake-ups arrive, without which all still works, only more slowly. */
public final class Readiness implements HealthIndicator {

    private final Core core;
    private final Supplier<Optional<NotificationListener>> listener;

    public Readiness(Core core, Supplier<Optional<NotificationListener>> listener) {
        this.core = core;
        this.listener = listener;
    }

    @Override
    public Health health() {
        try {
            core.pool().checkWritable();
        } catch (DataAccessException e) {
            return Health.down()
                    .withDetail(
                            "database",
                            NestedExceptionUtils.getMostSpecificCause(e).toString())
                    .build();
        }
        String wakeUps = listener.get()
                .map(running -> running.hears() ? "arriving" : "not arriving")
                .orElse("off");
        return Health.up().withDetail("wakeUps", wakeUps).build();
    }
}
