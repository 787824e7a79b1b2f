package dev.rowcall.internal.worker;

import dev.rowcall.internal.store.connection.OpenTransaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The transaction that the calls of several jobs share, under {@code jobs-per-transaction}. It is suspended between the
 * calls, so that each has a clean thread and its interceptors run outside the transaction. The last call commits it.
 */
final class SharedTransaction {
    /** Sharing is meant for short jobs. Slow ones would keep others waiting, and lose much work to a shutdown. */
    static final Duration LONGEST = Duration.ofSeconds(5);

    private static final TransactionDefinition SUSPEND =
            new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_NOT_SUPPORTED);

    private final HandlerTransaction transaction;
    private final PlatformTransactionManager manager;
    private final long createdAt = System.nanoTime();
    private final Attempt last;
    private final Consumer<Attempt> afterSuspending;
    private final List<Attempt> joined = new ArrayList<>();
    private @Nullable Suspended suspended;

    /** {@code afterSuspending} runs in the call of each job whose work waits for a later commit. */
    SharedTransaction(HandlerTransaction transaction, Attempt last, Consumer<Attempt> afterSuspending) {
        this.afterSuspending = afterSuspending;
        this.transaction = transaction;
        this.manager = transaction.manager();
        this.last = last;
    }

    /** Whether the job can join, now that its interceptors have called {@code proceed}. */
    boolean admits(RunningJob job) {
        // The handler must use the transaction or the session that an interceptor has bound.
        boolean hasItsOwn = TransactionSynchronizationManager.isSynchronizationActive()
                || !TransactionSynchronizationManager.getResourceMap().isEmpty();
        // An interceptor may have taken a tenant from the payload, while the connection was prepared for another job's.
        boolean mayNeedItsOwn = job.hasGivenPayload() && !transaction.beginsAlikeInAnyContext();
        return !hasItsOwn && !mayNeedItsOwn;
    }

    /**
     * Runs one job's work, and begins the transaction if there is none. Any exception rolls back the earlier jobs' work too.
     *
     * @param completion makes the statement that completes all the jobs that have joined
     */
    void run(
            Execution execution,
            Attempt attempt,
            HandlerTransaction.Work<Exception> work,
            Function<List<Attempt>, HandlerTransaction.LastStatement> completion)
            throws Exception {
        Suspended earlier = resume();
        TransactionStatus status =
                earlier == null ? manager.getTransaction(transaction.definition()) : earlier.status();
        try {
            OpenTransaction open = earlier == null ? transaction.track() : earlier.open();
            execution.onTransactionOpened(open);
            joined.add(attempt);
            work.run();
            open.requireInnermost();
            if (attempt != last && mayWaitForNextJob(status)) {
                execution.onWorkWaits(open);
                suspend(status, open);
            } else {
                completion.apply(List.copyOf(joined)).enlist(manager, status);
                joined.clear();
            }
        } catch (Throwable thrown) {
            transaction.rollBack(status, thrown);
            throw thrown;
        }
        if (isSuspended()) {
            afterSuspending.accept(attempt);
        } else {
            manager.commit(status);
        }
    }

    /** Whether the jobs have taken so long that no further one may join. */
    boolean isOverdue() {
        return System.nanoTime() - createdAt > LONGEST.toNanos();
    }

    /** Whether some jobs' work waits for a commit. */
    boolean isSuspended() {
        return suspended != null;
    }

    /** Rolls back the work that waits for a commit, if there is any. */
    void rollBack() {
        Suspended earlier = resume();
        if (earlier != null) {
            try {
                manager.rollback(earlier.status());
            } catch (TransactionException | DataAccessException e) {
                LoggerFactory.getLogger(SharedTransaction.class)
                        .debug("The connection has broken, which rolls back too", e);
            }
        }
    }

    /** A job's callbacks need its context and its entities, so they cannot wait for a later job's commit. */
    private boolean mayWaitForNextJob(TransactionStatus status) {
        status.flush();
        return !isOverdue() && !OpenTransaction.hasApplicationCallbacks() && PersistenceContexts.clear();
    }

    /** Spring suspends a transaction only for the length of another scope, so this opens one and leaves it for later. */
    private void suspend(TransactionStatus status, OpenTransaction open) {
        TransactionStatus scope = manager.getTransaction(SUSPEND);
        suspended = new Suspended(status, open, scope, TransactionSynchronizationManager.isSynchronizationActive());
        TransactionSynchronizationManager.clear();
    }

    private @Nullable Suspended resume() {
        Suspended earlier = suspended;
        suspended = null;
        if (earlier != null) {
            if (earlier.scopeIsSynchronized()) {
                TransactionSynchronizationManager.initSynchronization();
            }
            manager.commit(earlier.scope());
        }
        return earlier;
    }

    private record Suspended(
            TransactionStatus status, OpenTransaction open, TransactionStatus scope, boolean scopeIsSynchronized) {}
}
