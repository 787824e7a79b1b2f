package dev.rowcall.internal.runtime;

import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Defers work until the current transaction has committed. */
public final class AfterCommit {

    private AfterCommit() {}

    /** Runs the action after a commit, or after an unknown result. With no transaction, the action runs at once. */
    public static void run(Runnable action) {
        if (!TransactionSynchronizationManager.isSynchronizationActive()) {
            action.run();
            return;
        }
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                if (status != STATUS_ROLLED_BACK) {
                    action.run();
                }
            }
        });
    }
}
