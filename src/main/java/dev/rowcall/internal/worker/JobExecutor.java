package dev.rowcall.internal.worker;

import dev.rowcall.internal.job.CarriedContext;
import dev.rowcall.internal.store.connection.TransactionChain;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** Gives each attempt of an execution an outcome. If jobs that ran together fail, it splits them to find the culprit. */
final class JobExecutor {
    private final HandlerThreads threads;
    private final HandlerCall.Services services;
    private final SingletonSupplier<BatchContexts> contexts;

    JobExecutor(HandlerThreads threads, HandlerCall.Services services) {
        this.threads = threads;
        this.services = services;
        this.contexts = SingletonSupplier.of(
                () -> new BatchContexts(services.application().interceptors()));
    }

    TransactionChain newChain() {
        return new TransactionChain(services.host());
    }

    /** Returns when every attempt has an outcome. It never throws. The chain may stay open for the same queue's next job. */
    void execute(Execution execution, Duration timeout, TransactionChain chain) {
        try {
            // An interceptor runs outside the transaction, and may need a connection of its own.
            boolean chains =
                    execution.attempts().size() == 1 && !contexts.obtain().hasAroundInterceptor();
            if (!chains) {
                chain.close();
            }
            Deque<List<Attempt>> parts = new ArrayDeque<>(contexts.obtain()
                    .split(execution.attempts(), execution.queue().handler()));
            while (!parts.isEmpty()) {
                List<Attempt> part = parts.remove();
                if (part.size() == 1 || execution.queue().handler().batched()) {
                    HandlerCall call = new HandlerCall(services, execution, part, timeout, null, chains ? chain : null);
                    inProducersContext(part, () -> {
                        call.run();
                        end(call, part, parts);
                    });
                } else {
                    new SharedCalls(execution, part, timeout, parts).run();
                }
            }
        } catch (Throwable thrown) {
            services.failures().couldNotRecord(execution.attempts(), thrown);
        }
    }

    /** Runs the call on a clean thread, with the MDC values and the locale that these jobs were enqueued with. */
    private void inProducersContext(List<Attempt> attempts, Runnable call) {
        threads.runClean(() -> {
            if (!CarriedContext.mayBeIn(attempts.get(0).job().headers())) {
                call.run();
                return;
            }
            Runnable undo = CarriedContext.restore(
                    attempts.stream().map(attempt -> attempt.job().headers()).toList());
            try {
                call.run();
            } finally {
                undo.run();
            }
        });
    }

    /** Ends the attempts, or pushes onto {@code parts} those that need another call to get an outcome. */
    private void end(HandlerCall call, List<Attempt> attempts, Deque<List<Attempt>> parts) {
        if (attempts.get(0).suspendedAt() != null || call.hasSucceeded()) {
            attempts.forEach(call::endWithoutFailure);
        } else if (!endAfterFailure(call, attempts)) {
            requeue(attempts, parts);
        }
    }

    /** Ends the attempts after a call that threw. Returns false if it did not throw, or the culprit is not known yet. */
    private boolean endAfterFailure(HandlerCall call, List<Attempt> attempts) {
        HandlerFailures failures = services.failures();
        Throwable thrown = call.thrown();
        if (thrown == null) {
            return false;
        } else if (call.couldNotBegin()) {
            failures.couldNotBegin(attempts, thrown, call.startedAt());
        } else if (attempts.stream().allMatch(Attempt::hasEnded)) {
            failures.warnIfSucceeded(attempts, thrown);
        } else if (failures.handBackIfUnwritable(attempts, thrown, call.wasCompleting(), call.startedAt())) {
            return true;
        } else if (attempts.size() > 1) {
            return false;
        } else if (call.couldNotCommit()) {
            failures.couldNotComplete(attempts.get(0), thrown);
        } else {
            failures.fail(attempts.get(0), thrown);
        }
        return true;
    }

    /**
     * Queues the unfinished attempts for another call. If some attempts ended meanwhile, that may be why the call failed,
     * so the rest run together. Otherwise they are halved to find the failing job.
     */
    private static void requeue(List<Attempt> attempts, Deque<List<Attempt>> parts) {
        int half = attempts.stream().anyMatch(Attempt::hasEnded) ? 0 : attempts.size() / 2;
        pushUnfinished(attempts.subList(half, attempts.size()), parts);
        pushUnfinished(attempts.subList(0, half), parts);
    }

    private static void pushUnfinished(List<Attempt> attempts, Deque<List<Attempt>> parts) {
        List<Attempt> unfinished =
                attempts.stream().filter(attempt -> !attempt.hasEnded()).toList();
        unfinished.forEach(attempt -> attempt.setResult(null));
        if (!unfinished.isEmpty()) {
            parts.push(unfinished);
        }
    }

    /** The calls of some jobs that share a transaction, one after another. */
    private final class SharedCalls {
        private final Execution execution;
        private final List<Attempt> part;
        private final Duration timeout;
        private final Deque<List<Attempt>> parts;
        private final SharedTransaction shared;
        private int called;
        private boolean isOver;
        private @Nullable HandlerCall failed;

        SharedCalls(Execution execution, List<Attempt> part, Duration timeout, Deque<List<Attempt>> parts) {
            this.execution = execution;
            this.part = part;
            this.timeout = timeout;
            this.parts = parts;
            this.shared = new SharedTransaction(
                    execution.queue().handler().transaction(),
                    part.get(part.size() - 1),
                    contexts.obtain().hasAroundInterceptor() ? this::awaitCommit : attempt -> {});
        }

        void run() {
            callRemaining();
            List<Attempt> uncalled = part.subList(called, part.size());
            if (shared.isOverdue()) {
                // Other slots and replicas may be idle.
                uncalled.forEach(attempt ->
                        services.completer().end(attempt, services.policy().released(attempt.claim())));
            }
            if (failed == null) {
                // All have committed, unless the last job never joined, so that nothing came to commit the others.
                pushUnfinished(part, parts);
            } else if (endAfterFailure(failed, part)) {
                return;
            } else if (failed.couldNotCommit()) {
                requeue(part, parts);
            } else {
                // The job that failed runs again by itself, because it may have failed only for the others' sake.
                pushUnfinished(uncalled, parts);
                pushUnfinished(part.subList(called - 1, called), parts);
                pushUnfinished(part.subList(0, called - 1), parts);
            }
        }

        private void callRemaining() {
            try {
                while (!isOver
                        && called < part.size()
                        && (called == 0 || shared.isSuspended() || !shared.isOverdue())) {
                    List<Attempt> one = List.of(part.get(called++));
                    inProducersContext(one, () -> call(one));
                }
            } finally {
                isOver = true;
                if (shared.isSuspended()) {
                    threads.runClean(shared::rollBack);
                }
            }
        }

        private void call(List<Attempt> one) {
            HandlerCall call = new HandlerCall(services, execution, one, timeout, shared, null);
            call.run();
            if (!call.hasShared() || one.get(0).hasCommitted()) {
                end(call, one, parts);
            } else if (!call.hasSucceeded() && !isOver) {
                failed = call;
                isOver = true;
            }
        }

        /** An interceptor may act on a job's commit once {@code proceed} returns. So its thread waits for the later jobs. */
        private void awaitCommit(Attempt attempt) {
            execution.pauseCallFor(() ->
                    CompletableFuture.runAsync(this::callRemaining, threads).join());
            if (!attempt.hasCommitted()) {
                throw new IllegalStateException("Job " + attempt.claim().id()
                        + " was rolled back with the transaction that it shared with other jobs, and will run again");
            }
        }
    }
}
