package dev.rowcall.internal.monitoring;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.store.Outcome;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** The timers of one queue's jobs. */
public final class QueueMeters {

    private final Timer wait;
    private final Map<Outcome.Kind, Timer> runs = new EnumMap<>(Outcome.Kind.class);
    private final LongAdder succeeded = new LongAdder();
    private final LongAdder failed = new LongAdder();

    QueueMeters(MeterRegistry registry, String queue) {
        wait = Timer.builder("rowcall.job.wait")
                .description("Time from when a job was due until its handler started")
                .tag("queue", queue)
                .register(registry);
        for (Outcome.Kind kind : Outcome.Kind.values()) {
            String outcome = switch (kind) {
                case SUCCEEDED -> "succeeded";
                case FAILED -> "failed";
                case RETRIED -> "retried";
                case SNOOZED -> "snoozed";
                case RECOVERED, RELEASED -> "lost";
            };
            runs.put(
                    kind,
                    Timer.builder("rowcall.job.run")
                            .description("Time that an attempt ran, by how it ended")
                            .tags("queue", queue, "outcome", outcome)
                            .register(registry));
        }
    }

    public void waited(long nanos) {
        wait.record(nanos, TimeUnit.NANOSECONDS);
    }

    public void ran(Outcome.Kind kind, long nanos) {
        requireNonNull(runs.get(kind)).record(Math.max(0, nanos), TimeUnit.NANOSECONDS);
        if (kind == Outcome.Kind.SUCCEEDED) {
            succeeded.increment();
        } else if (kind == Outcome.Kind.RETRIED || kind == Outcome.Kind.FAILED) {
            failed.increment();
        }
    }

    /** The application's meter filter may have dropped the queue's tag. Other queues then share the timer. */
    void removeFrom(MeterRegistry registry, String queue) {
        Stream.concat(Stream.of(wait), runs.values().stream())
                .filter(timer -> queue.equals(timer.getId().getTag("queue")))
                .forEach(registry::remove);
    }

    AttemptCounts unwritten() {
        return new AttemptCounts(succeeded.sum(), failed.sum());
    }

    void written(AttemptCounts attempts) {
        succeeded.add(-attempts.succeeded());
        failed.add(-attempts.failed());
    }
}
