package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import dev.rowcall.JobInterceptor;
import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.job.Tracing;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.payload.PayloadMismatch;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.runtime.CurrentJobs;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.OpenTransaction;
import dev.rowcall.internal.store.connection.ReadOnlySessions;
import dev.rowcall.internal.store.connection.TransactionChain;
import dev.rowcall.internal.store.connection.TransactionLabel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One call of a handler, inside its interceptors and its transaction: for one job, or for a batch or a part of one. */
final class HandlerCall implements InterceptorChain.Target {
    private final Services services;
    private final Execution execution;
    private final List<Attempt> attempts;
    private final Handler handler;
    private final Duration timeout;
    private final @Nullable SharedTransaction shared;
    private final @Nullable TransactionChain chain;
    private long startedAt;
    private boolean couldNotBegin;
    private boolean hasShared;
    private boolean isStopped;
    private @Nullable Throwable thrown;

    /** The synchronization of the latest transaction that was to complete jobs. */
    private volatile @Nullable CompletionSynchronization completion;

    HandlerCall(
            Services services,
            Execution execution,
            List<Attempt> attempts,
            Duration timeout,
            @Nullable SharedTransaction shared,
            @Nullable TransactionChain chain) {
        this.chain = chain;
        this.services = services;
        this.execution = execution;
        this.attempts = attempts;
        this.handler = execution.queue().handler();
        this.timeout = timeout;
        this.shared = shared;
    }

    /** Calls the handler, unless one of the attempts has already ended. It never throws. */
    void run() {
        ReadOnlySessions readOnly = services.host().readOnlySessions();
        if (readOnly.isSuspected() && execution.queue().settings().maxAttempts() == 1) {
            // A job with one attempt cannot be handed back if it meets a read-only connection, so discard those.
            readOnly.discard();
        }
        startedAt = System.nanoTime();
        if (!execution.beginCall(attempts)) {
            isStopped = true;
            return;
        }
        HandlerThreads.setLogContext(attempts);
        thrown = invoke();
        thrown = attempts.get(0).fatal() == null ? thrown : attempts.get(0).fatal();
        if (OpenTransaction.dropLeftOver() && thrown == null) {
            thrown = OpenTransaction.leftOpen();
        }
        isStopped = !execution.endCall();
    }

    /** Whether the call neither threw, nor was stopped by a timeout, a cancel or a shutdown. */
    boolean hasSucceeded() {
        return thrown == null && !isStopped;
    }

    @Nullable
    Throwable thrown() {
        return thrown;
    }

    long startedAt() {
        return startedAt;
    }

    /** Whether the handler was not called because its transaction could not begin. */
    boolean couldNotBegin() {
        return couldNotBegin;
    }

    /** Whether the call has joined the shared transaction, or has tried to. */
    boolean hasShared() {
        return hasShared;
    }

    /** Whether the call had begun a transaction that would complete its jobs or a step. */
    boolean wasCompleting() {
        return completion != null || hasShared || attempts.get(0).hasStepTransaction();
    }

    /** Whether the handler's work succeeded and its transaction then failed to commit. */
    boolean couldNotCommit() {
        CompletionSynchronization last = completion;
        return last != null && last.hasFailed();
    }

    @Override
    public void handle(List<RunningJob> admitted) throws Exception {
        List<Job<Object>> jobs = new ArrayList<>(admitted);
        if (!handler.transactional()) {
            handler.body().handle(jobs);
            return;
        }
        couldNotBegin = true;
        HandlerTransaction.Work<Exception> work = () -> {
            couldNotBegin = false;
            handler.body().handle(jobs);
        };
        if (shared != null && shared.admits(admitted.get(0))) {
            hasShared = true;
            shared.run(execution, attempts.get(0), work, this::newCompletion);
            return;
        }
        HandlerTransaction transaction = handler.transaction();
        CompletionSynchronization last =
                newCompletion(admitted.stream().map(RunningJob::source).toList());
        if (chain != null && chain.suits(transaction.manager(), transaction.definition())) {
            chain.run(attempts.get(0).claimedAt(), execution.hasFollower(), () -> {
                transaction.run(execution, work, last);
                return true;
            });
        } else {
            transaction.run(execution, work, last);
        }
    }

    @Override
    public void leaveOut(RunningJob job, @Nullable Throwable rejection) {
        if (rejection == null) {
            endWithoutFailure(job.source());
        } else {
            services.failures().fail(job.source(), rejection);
        }
    }

    void endWithoutFailure(Attempt attempt) {
        String step = attempt.suspendedAt();
        services.completer()
                .end(
                        attempt,
                        step == null
                                ? services.policy().succeeded(attempt.claim(), attempt.result())
                                : Outcome.suspended(attempt.claim(), step));
    }

    private @Nullable Throwable invoke() {
        try {
            new TransactionLabel(services.host(), services.worker(), timeout).enter();
            CurrentJobs.enter(
                    id -> attempts.stream().anyMatch(attempt -> attempt.claim().id() == id));
            List<RunningJob> jobs = readPayloads();
            List<JobInterceptor> interceptors = services.application().interceptors();
            services.tracing()
                    .handle(
                            jobs,
                            interceptors.isEmpty()
                                    ? () -> handle(jobs)
                                    : new InterceptorChain(interceptors, jobs, this)::run);
            return null;
        } catch (Throwable e) {
            return e;
        } finally {
            TransactionLabel.leave();
            CurrentJobs.leave();
        }
    }

    private CompletionSynchronization newCompletion(List<Attempt> completed) {
        CompletionSynchronization created = services.completions().create(completed);
        completion = created;
        return created;
    }

    /** Reads the payloads. It fails every job whose payload does not fit, so no halving is needed to find them. */
    private List<RunningJob> readPayloads() {
        List<RunningJob> jobs = new ArrayList<>(attempts.size());
        PayloadMismatch mismatch = null;
        for (Attempt attempt : attempts) {
            try {
                jobs.add(new RunningJob(
                        attempt, handler.payloadOf(attempt.job()), services.ofJobs(), this::completeWith));
            } catch (PayloadMismatch e) {
                mismatch = e;
                services.failures().fail(attempt, e);
            }
        }
        if (mismatch != null) {
            throw mismatch;
        }
        return jobs;
    }

    private void completeWith(Attempt attempt, Runnable writes) {
        if (!services.host().canCommitForCaller()) {
            throw new IllegalStateException(
                    "completeWith was called in a transaction that is on another resource or has ended, so job "
                            + attempt.claim().id()
                            + " could succeed while that work rolls back. Call it after that transaction.");
        }
        // A transactional handler's own transaction completes the job.
        handler.transaction()
                .run(execution, writes::run, handler.transactional() ? null : newCompletion(List.of(attempt)));
    }

    /** The beans that a call uses. */
    record Services(
            JobCompleter completer,
            HandlerFailures failures,
            RetryPolicy policy,
            CompletionSynchronization.Factory completions,
            RunningJob.Services ofJobs,
            ApplicationBeans application,
            Tracing tracing,
            HostDatabase host,
            WorkerId worker) {}
}
