package dev.rowcall.internal.worker;

import dev.rowcall.JobInterceptor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Runs one handler call inside its interceptors. In a batch, each job's interceptors are nested inside those of the job
 * before it. A job whose interceptors do not proceed is left out of the batch.
 */
final class InterceptorChain {
    /** How many interceptor calls may be on a thread's stack. */
    static final int MAX_DEPTH = 400;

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
            Throwable rejection = null;
            try {
                new Link(job, 0).proceed();
            } catch (Throwable thrown) {
                if (admitted.size() > before || jobs.size() == 1) {
                    throw thrown;
                }
                rejection = thrown;
            }
            if (admitted.size() > before) {
                // The later jobs and the handler have already run, inside this job's interceptors.
                return;
            }
            target.leaveOut(jobs.get(job), rejection);
        }
        if (!admitted.isEmpty()) {
            target.handle(admitted);
        }
    }

    /** The handler call that the interceptors surround. */
    interface Target {
        void handle(List<RunningJob> admitted) throws Exception;

        /** Ends a job whose interceptor has thrown, or has returned without proceeding. */
        void leaveOut(RunningJob job, @Nullable Throwable thrown);
    }

    /** The rest of one job's interceptors, starting at an index. */
    private final class Link implements JobInterceptor.Chain {
        private final int job;
        private final int index;
        private boolean used;
        private @Nullable Throwable failure;

        Link(int job, int index) {
            this.job = job;
            this.index = index;
        }

        @Override
        public void proceed() throws Exception {
            if (!thread.equals(Thread.currentThread()) || used) {
                throw new IllegalStateException("An interceptor may proceed once, inside around and on its thread");
            }
            used = true;
            try {
                if (index < interceptors.size()) {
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
            Link rest = new Link(job, index + 1);
            try {
                interceptors.get(index).around(jobs.get(job), rest);
            } finally {
                rest.used = true;
            }
            if (rest.failure != null) {
                ReflectionUtils.rethrowException(rest.failure);
            }
        }
    }
}
