package dev.rowcall.bench.contender;

import java.time.Instant;
import java.util.List;

/** One contender's queue, for one turn. Each has a public constructor of a JDBC URL and a {@link Setup}. */
public interface Engine {

    /** Starts to run jobs. Until then a backlog stays untouched. */
    void work() throws Exception;

    /** Leaves no thread and no connection, so that the process costs nothing until its next turn. */
    void close() throws Exception;

    /** With no time, the job is due at once. */
    default void enqueue(Payload job, Instant runAt) {
        throw new UnsupportedOperationException(getClass().getSimpleName() + " has no enqueue in the benchmark");
    }

    default void enqueueAll(List<Payload> jobs) {
        throw new UnsupportedOperationException(getClass().getSimpleName() + " has no enqueueAll in the benchmark");
    }
}
