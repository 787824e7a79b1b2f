package dev.rowcall;

/**
 * Sees every job that this application enqueues or handles. Declare it as a bean; the lowest {@code @Order} is the
 * outermost. It is called from many threads at once.
 */
public interface JobInterceptor {

    /**
     * Returns the job to enqueue in place of this one. It is called on the producer's thread, for jobs from Java and
     * from this application's HTTP API. If it throws, nothing is enqueued.
     */
    default NewJob onEnqueue(NewJob job) {
        return job;
    }

    /**
     * Runs around one attempt, outside the handler's transaction. What it throws counts as the handler's would. If it
     * returns without {@link Chain#proceed}, the job succeeds and its handler is not called.
     */
    default void around(Job<?> job, Chain chain) throws Exception {
        chain.proceed();
    }

    /** The later interceptors and the handler. Not for users to implement, except in a test. */
    interface Chain {
        /**
         * Runs them. An exception from here fails the attempt even if it is caught, because the handler's work has
         * been rolled back; throw another to replace it.
         *
         * @throws IllegalStateException if it is called twice, or from another thread
         */
        void proceed() throws Exception;
    }
}
