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

/** Completes jobs as the last act of a transaction, and keeps it from committing if one is no longer this worker's. */
final class CompletionSynchronization implements TransactionSynchronization {

    private final List<Attempt> attempts;
    private final TransactionalCompleter fence;
    private final RetryPolicy policy;
    private final HeldJobs held;
    private @Nullable TransactionStatus status;
    private @Nullable PlatformTransactionManager committer;
    private boolean failed;

    CompletionSynchronization(List<Attempt> attempts, TransactionalCompleter fence, RetryPolicy policy, HeldJobs held) {
        this.attempts = attempts;
        this.fence = fence;
        this.policy = policy;
        this.held = held;
    }

    /** Whether the work was done, and the transaction failed only then. */
    boolean hasFailed() {
        return failed;
    }

    void enlist(PlatformTransactionManager manager, TransactionStatus transaction) {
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
                .filter(attempt -> !attempt.isDecided())
                .map(attempt -> policy.succeeded(attempt.claim(), attempt.result()))
                .toList();
        // What is left of a batch must not commit without the rest.
        Set<Long> completed = fence.complete(successes, attempts.size() == 1 ? committer : null);
        if (completed.size() < attempts.size()) {
            List<Attempt> gone = attempts.stream()
                    .filter(attempt -> !completed.contains(attempt.claim().id()))
                    .toList();
            gone.stream().filter(Attempt::decide).forEach(held::lose);
            throw new IllegalStateException("Job " + gone.get(0).claim().id()
                    + " was cancelled, timed out or went to another worker, so this attempt cannot commit");
        }
    }

    @Override
    public void afterCompletion(int outcome) {
        failed = outcome != STATUS_COMMITTED;
        for (Attempt attempt : attempts) {
            if (outcome != STATUS_COMMITTED) {
                // If it did commit and only the answer was lost, the fence turns away the failure that follows.
                attempt.setCompleting(false);
            } else if (attempt.decide()) {
                held.settle(attempt, Outcome.Kind.SUCCEEDED);
            }
        }
    }

    /** Makes one for each transaction. */
    record Factory(TransactionalCompleter store, RetryPolicy policy, HeldJobs held) {

        CompletionSynchronization create(List<Attempt> attempts) {
            return new CompletionSynchronization(attempts, store, policy, held);
        }
    }
}
