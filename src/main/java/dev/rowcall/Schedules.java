package dev.rowcall;

import java.time.ZoneId;
import java.util.List;
import java.util.Optional;

/**
 * Makes, pauses and deletes schedules at run time. Inject this bean; do not implement the interface.
 *
 * <p>Every method joins the caller's transaction, as those of {@link Jobs} do, so a rollback undoes the change. Invalid
 * input is refused with an {@link IllegalArgumentException}, and the transaction stays usable.
 */
public interface Schedules {
    /**
     * Creates a schedule, or replaces the one of this name. A paused schedule stays paused.
     *
     * @param name follows the rule for a queue's name
     * @param cron five fields, or six with the second first
     * @param job what each tick enqueues. It may have a tenant, a priority and headers, and no other option
     * @throws IllegalStateException if a running application has a schedule of this name in its properties
     */
    void put(String name, String cron, ZoneId zone, NewJob job);

    Optional<ScheduleInfo> find(String name);

    /** Returns all schedules whose jobs have this tenant, in order of name. */
    List<ScheduleInfo> list(String tenant);

    /**
     * Stops the schedule's ticks until {@link #resume} is called. Jobs that it has already enqueued still run.
     *
     * @return false if there is no such schedule
     */
    boolean pause(String name);

    /**
     * Lets the schedule tick again. The ticks that it was paused through make no job.
     *
     * @return false if there is no such schedule
     */
    boolean resume(String name);

    /**
     * Deletes the schedule. Jobs that it has already enqueued still run.
     *
     * @return false if there is no such schedule
     * @throws IllegalStateException if a running application has the schedule in its properties
     */
    boolean delete(String name);
}
