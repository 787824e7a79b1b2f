package dev.rowcall;

/**
 * A durable listener for Spring's application events. Declare an implementation as a bean. Each
 * {@code publishEvent} of an {@code E}, or of a subtype, enqueues one job on this handler's {@link #queue}, in the
 * publisher's transaction. From there on, this is an ordinary {@link JobHandler}.
 *
 * @param <E> the type of the events. It may be an interface, and must not extend Spring's {@code ApplicationEvent}
 */
public interface ApplicationEventHandler<E> extends JobHandler<E> {
    /**
     * Returns the given job with options for this event, such as a group, a tenant or a delay. This method runs on the
     * publisher's thread. If it throws, so does {@code publishEvent}.
     */
    default NewJob options(E event, NewJob job) {
        return job;
    }
}
