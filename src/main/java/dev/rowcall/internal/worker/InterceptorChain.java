package dev.rowcall.internal.worker;

import dev.rowcall.JobInterceptor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * One call of a handler, inside its interceptors. Those of a batch's jobs are nested, so that each job's run around
 * the handler's one call. A job whose interceptors do not proceed is left out of the batch.
 */
final class InterceptorChain {
    /** How many interceptor calls may be on a thread's stack. */
    static final int DEEPEST = 400;

    private final List<JobInterceptor> interceptors;
    private final List<RunningJob> jobs;
    private final Target target;
    private final List<RunningJob> admitted = new ArrayList<>();
    private final Thread thread = Thread.currentThread();

    InterceptorChain(List<JobInterceptor> interceptors, List<RunningJob> jobs, Target target) {
        this.interceptors = interceptors;
        this.jobs = jobs;
        this.target = target;
    }

    void run() throws Exception {
        admitFrom(0);
    }

    private void admitFrom(int first) throws Exception {
        int before = admitted.size();
        for (int job = first; job < jobs.size(); job++) {
            Throwable refusal = null;
            try {
                new Link(job, 0).proceed();
            } catch (Throwable thrown) {
                if (admitted.size() > before || jobs.size() == 1) {
                    throw thrown;
                }
                refusal = thrown;
            }
            if (admitted.size() > before) {
                // The later jobs, and the handler, have run inside this one's interceptors.
                return;
            }
            target.leaveOut(jobs.get(job), refusal);
        }
        if (!admitted.isEmpty()) {
            target.handle(admitted);
        }
    }

    /** What the interceptors surround. */
    interface Target {
        void handle(List<RunningJob> admitted) throws Exception;

        /** An interceptor has thrown this, or has returned, without proceeding. */
        void leaveOut(RunningJob job, @Nullable Throwable thrown);
    }

    /** One job's interceptors from a place on. */
    private final class Link implements JobInterceptor.Chain {
        private final int job;
        private final int place;
        private boolean spent;
        private @Nullable Throwable failure;

        Link(int job, int place) {
            this.job = job;
            this.place = place;
        }

        @Override
        public void proceed() throws Exception {
            if (!thread.equals(Thread.currentThread()) || spent) {
                throw new IllegalStateException("An interceptor may proceed once, inside around and on its thread");
            }
            spent = true;
            try {
                if (place < interceptors.size()) {
                    intercept();
                } else {
                    admitted.add(jobs.get(job));
                    admitFrom(job + 1);
                }
            } catch (Throwable thrown) {
                failure = thrown;
                throw thrown;
            }
        }

        private void intercept() throws Exception {
            Link rest = new Link(job, place + 1);
            try {
                interceptors.get(place).around(jobs.get(job), rest);
            } finally {
                rest.spent = true;
            }
            if (rest.failure != null) {
                ReflectionUtils.rethrowException(rest.failure);
            }
        }
    }
}
