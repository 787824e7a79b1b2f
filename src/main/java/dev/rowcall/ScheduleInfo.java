package dev.rowcall;

import java.time.Instant;
import java.time.ZoneId;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A snapshot of a schedule, taken when the schedule was read. Do not implement this interface. */
public interface ScheduleInfo {
    String name();

    String cron();

    ZoneId zone();

    String queue();

    Optional<String> tenant();

    int priority();

    Map<String, String> headers();

    boolean paused();

    /** Returns when the schedule next enqueues a job, or empty while it is paused. */
    Optional<Instant> nextTick();

    /** Returns the latest tick that has enqueued a job. */
    Optional<Instant> lastTick();

    /**
     * Returns the payload of the schedule's jobs, or null if the payload is a JSON {@code null}.
     *
     * @throws IllegalArgumentException if the payload cannot be read as the given class
     */
    <T> @Nullable T payload(Class<T> type);
}
