package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.TransactionalCompleter;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Completes jobs as a transaction's last statement, and stops the commit if this worker has lost any of them. */
final class CompletionSynchronization implements TransactionSynchronization, HandlerTransaction.LastStatement {

    private final List<Attempt> attempts;
    private final TransactionalCompleter store;
    private final RetryPolicy policy;
    private final HeldJobs held;
    private final JobCompleter completer;
    private @Nullable TransactionStatus status;
    private @Nullable PlatformTransactionManager committer;
    private boolean failed;

    CompletionSynchronization(
            List<Attempt> attempts,
            TransactionalCompleter store,
            RetryPolicy policy,
            HeldJobs held,
            JobCompleter completer) {
        this.attempts = attempts;
        this.store = store;
        this.policy = policy;
        this.held = held;
        this.completer = completer;
    }

    /** Whether the handler's work succeeded and the transaction then failed to commit. */
    boolean hasFailed() {
        return failed;
    }

    @Override
    public void enlist(PlatformTransactionManager manager, TransactionStatus transaction) {
        status = transaction;
        committer = transaction.isNewTransaction() ? manager : null;
        attempts.forEach(attempt -> attempt.setCompleting(true));
        TransactionSynchronizationManager.registerSynchronization(this);
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        // JPA's writes may wait for locks, which must not happen while this transaction holds the job's row.
        requireNonNull(status).flush();
        List<Outcome> successes = attempts.stream()
                .filter(attempt -> !attempt.hasEnded())
                .map(attempt -> policy.succeeded(attempt.claim(), attempt.result()))
                .toList();
        // A batch commits whole or not at all, so only a single job's statement may also commit the transaction.
        Set<Long> completed = store.complete(successes, attempts.size() == 1 ? committer : null);
        if (completed.size() < attempts.size()) {
            List<Attempt> lost = attempts.stream()
                    .filter(attempt -> !completed.contains(attempt.claim().id()))
                    .toList();
            IllegalStateException refusal = lost.get(0).lost();
            // If this very transaction cancelled a job, the rollback gives it back, and the attempt must count.
            // Jobs that only share the transaction are split instead, since one of them may have cancelled another.
            if (attempts.size() == 1 || lost.get(0).queue().handler().batched()) {
                lost.forEach(attempt -> completer.end(attempt, policy.threw(attempt.claim(), refusal)));
            }
            throw refusal;
        }
    }

    @Override
    public void afterCompletion(int result) {
        failed = result != STATUS_COMMITTED;
        for (Attempt attempt : attempts) {
            if (result != STATUS_COMMITTED) {
                // If the commit succeeded and only its response was lost, the fencing token rejects the failure.
                attempt.setCompleting(false);
            } else if (attempt.tryEnd()) {
                held.onRecorded(attempt, Outcome.Kind.SUCCEEDED);
            }
        }
    }

    /** Creates the synchronization for one transaction. */
    record Factory(TransactionalCompleter store, RetryPolicy policy, HeldJobs held, JobCompleter completer) {

        CompletionSynchronization create(List<Attempt> attempts) {
            return new CompletionSynchronization(attempts, store, policy, held, completer);
        }
    }
}
