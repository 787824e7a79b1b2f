package dev.rowcall.internal.worker;

import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.OpenTransaction;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The transaction in which a handler's writes and its job's completion commit together. */
record HandlerTransaction(PlatformTransactionManager manager, TransactionDefinition definition, HostDatabase host) {

    /**
     * Begins a transaction, or joins the one that the handler has open, and runs the work in it. Anything that the work
     * throws rolls it back, whatever the annotation's rules say.
     *
     * @param completion takes part last, after other synchronizations have made their writes; null to only join
     */
    <E extends Exception> void run(Execution run, Work<E> work, @Nullable CompletionSynchronization completion)
            throws E {
        TransactionStatus status = manager.getTransaction(definition);
        try {
            OpenTransaction open = watch(run);
            work.run();
            open.requireInnermost();
            if (completion != null) {
                completion.enlist(manager, status);
            }
        } catch (Throwable thrown) {
            rollBack(status, thrown);
            throw thrown;
        }
        manager.commit(status);
    }

    private OpenTransaction watch(Execution run) {
        OpenTransaction open = new OpenTransaction(host);
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int outcome) {
                open.end();
            }
        });
        run.opened(open);
        return open;
    }

    /** A rollback that fails, as it does on a broken connection, must not hide what went wrong first. */
    private void rollBack(TransactionStatus status, Throwable reason) {
        try {
            manager.rollback(status);
        } catch (RuntimeException e) {
            reason.addSuppressed(e);
        }
    }

    interface Work<E extends Exception> {
        void run() throws E;
    }
}
