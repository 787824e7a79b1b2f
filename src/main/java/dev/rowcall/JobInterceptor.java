package dev.rowcall;

/**
 * Intercepts every job that this application enqueues or handles. Declare an implementation as a bean. The interceptor
 * with the lowest {@code @Order} is the outermost. Rowcall calls an interceptor from many threads at once.
 */
public interface JobInterceptor {

    /**
     * Returns the job to enqueue in place of the given job. This method runs on the producer's thread, for jobs from
     * Java and from this application's HTTP API. If it throws, nothing is enqueued.
     */
    default NewJob onEnqueue(NewJob job) {
        return job;
    }

    /**
     * Runs around one attempt, outside the handler's transaction. An exception from this method has the same effect as
     * an exception from the handler. If this method returns without calling {@link Chain#proceed}, the job succeeds and
     * its handler is not called.
     */
    default void around(Job<?> job, Chain chain) throws Exception {
        chain.proceed();
    }

    /** The remaining interceptors and the handler. Implement this interface only in a test. */
    interface Chain {
        /**
         * Runs the remaining interceptors and the handler. If this method throws, the attempt fails even if the
         * interceptor catches the exception, because the handler's work has been rolled back. The interceptor may throw
         * another exception in its place.
         *
         * @throws IllegalStateException if this method is called twice, or from another thread
         */
        void proceed() throws Exception;
    }
}
