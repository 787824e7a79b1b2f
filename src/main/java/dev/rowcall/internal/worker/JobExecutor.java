package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import dev.rowcall.JobInterceptor;
import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.job.Tracing;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.payload.PayloadMismatch;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.OpenTransaction;
import dev.rowcall.internal.store.connection.ReadOnlySessions;
import dev.rowcall.internal.store.connection.TransactionLabel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** Calls a handler, and turns whatever happens into outcomes. */
final class JobExecutor {

    private final HandlerThreads threads;
    private final JobCompleter completer;
    private final HandlerFailures failures;
    private final RetryPolicy policy;
    private final CompletionSynchronization.Factory completions;
    private final RunningJob.Services jobServices;
    private final ApplicationBeans application;
    private final Tracing tracing;
    private final HostDatabase host;
    private final WorkerId worker;
    private final SingletonSupplier<BatchContexts> contexts;

    JobExecutor(
            HandlerThreads threads,
            JobCompleter completer,
            HandlerFailures failures,
            RetryPolicy policy,
            CompletionSynchronization.Factory completions,
            RunningJob.Services jobServices,
            ApplicationBeans application,
            Tracing tracing,
            HostDatabase host,
            WorkerId worker) {
        this.threads = threads;
        this.completer = completer;
        this.failures = failures;
        this.policy = policy;
        this.completions = completions;
        this.jobServices = jobServices;
        this.application = application;
        this.tracing = tracing;
        this.host = host;
        this.worker = worker;
        this.contexts = SingletonSupplier.of(() -> new BatchContexts(application.interceptors()));
    }

    /** Returns when every attempt has an outcome. It never throws. */
    void execute(Execution run, Duration timeout) {
        try {
            Deque<List<Attempt>> parts = new ArrayDeque<>(contexts.obtain().split(run.attempts()));
            while (!parts.isEmpty()) {
                Call call = new Call(run, parts.remove(), timeout);
                threads.runClean(() -> call.make(parts));
            }
        } catch (Throwable thrown) {
            failures.couldNotRecord(run.attempts(), thrown);
        }
    }

    /** One call of a handler: for one job, or for a batch or a part of one. */
    private final class Call implements InterceptorChain.Target {

        private final Execution run;
        private final List<Attempt> attempts;
        private final Handler handler;
        private final Duration timeout;
        private boolean couldNotBegin;

        /** That of the last transaction which was to complete jobs. */
        private volatile @Nullable CompletionSynchronization completion;

        Call(Execution run, List<Attempt> attempts, Duration timeout) {
            this.timeout = timeout;
            this.run = run;
            this.attempts = attempts;
            this.handler = run.local().handler();
        }

        /** Ends the attempts, or pushes onto {@code again} those that need another call to tell their fate. */
        void make(Deque<List<Attempt>> again) {
            ReadOnlySessions readOnly = host.readOnlySessions();
            if (readOnly.isSuspected() && run.local().settings().maxAttempts() == 1) {
                // A job that must not start twice cannot be handed back once it has met one.
                readOnly.discard();
            }
            long began = System.nanoTime();
            if (!run.begin(attempts)) {
                callAgain(again);
                return;
            }
            JobLogContext.enter(attempts);
            Throwable thrown = invoke();
            if (OpenTransaction.dropLeftOver() && thrown == null) {
                thrown = OpenTransaction.leftOpen();
            }
            boolean undisturbed = run.end();
            if (thrown == null && undisturbed) {
                attempts.forEach(
                        attempt -> completer.end(attempt, policy.succeeded(attempt.claim(), attempt.result())));
            } else if (thrown == null || !endAfter(thrown, began)) {
                callAgain(again);
            }
        }

        /** False if it takes another call to tell which jobs of a batch are at fault. */
        private boolean endAfter(Throwable thrown, long began) {
            CompletionSynchronization last = completion;
            if (couldNotBegin) {
                failures.couldNotBegin(attempts, thrown, began);
            } else if (attempts.stream().allMatch(Attempt::isDecided)) {
                failures.warnIfSucceeded(attempts, thrown);
            } else if (failures.excuse(attempts, thrown, last != null, began)) {
                return true;
            } else if (attempts.size() > 1) {
                return false;
            } else if (last != null && last.hasFailed()) {
                failures.couldNotComplete(attempts.get(0), thrown);
            } else {
                failures.fail(attempts.get(0), thrown);
            }
            return true;
        }

        /** If some were ended meanwhile, that may be why the call did not succeed. Otherwise the fault is in one half. */
        private void callAgain(Deque<List<Attempt>> again) {
            List<Attempt> open =
                    attempts.stream().filter(attempt -> !attempt.isDecided()).toList();
            open.forEach(attempt -> attempt.setResult(null));
            if (open.size() == attempts.size()) {
                again.push(open.subList(open.size() / 2, open.size()));
                open = open.subList(0, open.size() / 2);
            }
            if (!open.isEmpty()) {
                again.push(open);
            }
        }

        private @Nullable Throwable invoke() {
            try {
                new TransactionLabel(host, worker, timeout).enter();
                List<RunningJob> jobs = bind();
                List<JobInterceptor> interceptors = application.interceptors();
                tracing.handle(
                        jobs,
                        interceptors.isEmpty()
                                ? () -> handle(jobs)
                                : new InterceptorChain(interceptors, jobs, this)::run);
                return null;
            } catch (Throwable thrown) {
                return thrown;
            } finally {
                TransactionLabel.leave();
            }
        }

        @Override
        public void handle(List<RunningJob> admitted) throws Exception {
            List<Job<Object>> jobs = new ArrayList<>(admitted);
            if (!handler.transactional()) {
                handler.body().handle(jobs);
                return;
            }
            couldNotBegin = true;
            handler.transaction()
                    .run(
                            run,
                            () -> {
                                couldNotBegin = false;
                                handler.body().handle(jobs);
                            },
                            completing(admitted.stream().map(RunningJob::source).toList()));
        }

        private CompletionSynchronization completing(List<Attempt> completed) {
            CompletionSynchronization made = completions.create(completed);
            completion = made;
            return made;
        }

        @Override
        public void leaveOut(RunningJob job, @Nullable Throwable thrown) {
            Attempt attempt = job.source();
            if (thrown == null) {
                completer.end(attempt, policy.succeeded(attempt.claim(), attempt.result()));
            } else {
                failures.fail(attempt, thrown);
            }
        }

        /** Fails all the jobs whose payloads do not fit at once, so that no search for them is needed. */
        private List<RunningJob> bind() {
            List<RunningJob> jobs = new ArrayList<>(attempts.size());
            PayloadMismatch mismatch = null;
            for (Attempt attempt : attempts) {
                try {
                    jobs.add(new RunningJob(
                            attempt,
                            handler.payloads().read(attempt.job().payload()),
                            jobServices,
                            this::completeWith));
                } catch (PayloadMismatch e) {
                    mismatch = e;
                    failures.fail(attempt, e);
                }
            }
            if (mismatch != null) {
                throw mismatch;
            }
            return jobs;
        }

        private void completeWith(Attempt attempt, Runnable writes) {
            if (!host.canCommitForCaller()) {
                throw new IllegalStateException(
                        "completeWith was called in a transaction that is on another resource or has ended, so job "
                                + attempt.claim().id()
                                + " could succeed while that work rolls back. Call it after that transaction.");
            }
            // A transactional handler's own transaction completes the job.
            handler.transaction().run(run, writes::run, handler.transactional() ? null : completing(List.of(attempt)));
        }
    }
}
