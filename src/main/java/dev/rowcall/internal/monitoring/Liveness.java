package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.runtime.BackgroundThreads;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Fails when one of Rowcall's loops is stuck or dead. A restart would not mend the database, so that is not asked. */
public final class Liveness implements HealthIndicator {

    private final BackgroundThreads loops;
    private final Duration patience;

    /** The patience must be well above the timeouts that end a wait for the database. */
    public Liveness(BackgroundThreads loops, Duration patience) {
        this.loops = loops;
        this.patience = patience;
    }

    @Override
    public Health health() {
        List<String> stuck = loops.stuck(patience);
        return stuck.isEmpty()
                ? Health.up().build()
                : Health.down().withDetail("stuck", stuck).build();
    }
}
