package dev.rowcall.internal.worker;

import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.OpenTransaction;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The transaction in which a handler's writes and its job's completion, or a step, commit together. */
record HandlerTransaction(PlatformTransactionManager manager, TransactionDefinition definition, HostDatabase host) {

    /**
     * Runs the work in a new transaction, or in the one that the handler has open. Any exception rolls the transaction
     * back, whatever the annotation's rollback rules say.
     *
     * @param last runs after other synchronizations have made their writes; null if there is nothing to store
     */
    <E extends Exception> void run(Execution execution, Work<E> work, @Nullable LastStatement last) throws E {
        TransactionStatus status = manager.getTransaction(definition);
        try {
            OpenTransaction open = track();
            execution.onTransactionOpened(open);
            work.run();
            open.requireInnermost();
            if (last != null) {
                last.enlist(manager, status);
            }
        } catch (Throwable thrown) {
            rollBack(status, thrown);
            throw thrown;
        }
        manager.commit(status);
    }

    boolean beginsAlikeInAnyContext() {
        return host.beginsAlikeInAnyContext(manager);
    }

    /** A handle with which another thread can cancel the queries of the transaction that this thread has just begun. */
    OpenTransaction track() {
        OpenTransaction open = new OpenTransaction(host);
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int outcome) {
                open.end();
            }
        });
        return open;
    }

    /** Rolls back. A rollback that fails, as on a broken connection, must not hide the original exception. */
    void rollBack(TransactionStatus status, Throwable reason) {
        try {
            manager.rollback(status);
        } catch (RuntimeException e) {
            reason.addSuppressed(e);
        }
    }

    /** Registers the synchronization that stores what the work has achieved. */
    interface LastStatement {
        void enlist(PlatformTransactionManager manager, TransactionStatus status);
    }

    interface Work<E extends Exception> {
        void run() throws E;
    }
}
