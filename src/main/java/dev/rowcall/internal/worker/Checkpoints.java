package dev.rowcall.internal.worker;

import dev.rowcall.internal.store.ProgressStore;
import dev.rowcall.internal.store.TransactionalCompleter;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * One attempt's checkpoints. A checkpoint set in a transaction is stored only when that transaction commits, so it is
 * never ahead of the work it describes. Until then it stays in memory, and holds no lock that would block a cancel.
 */
final class Checkpoints {

    private final Attempt attempt;
    private final HostDatabase host;
    private final TransactionalCompleter transactional;
    private final ProgressStore progress;
    /** Has an entry for each open transaction that has set a checkpoint, the innermost last. */
    private final Deque<Uncommitted> uncommitted = new ConcurrentLinkedDeque<>();

    Checkpoints(Attempt attempt, HostDatabase host, TransactionalCompleter transactional, ProgressStore progress) {
        this.attempt = attempt;
        this.host = host;
        this.transactional = transactional;
        this.progress = progress;
    }

    void set(String json) {
        requireHeld(!attempt.hasEnded());
        if (TransactionSynchronizationManager.isSynchronizationActive() && host.isAnyTransactionOpen()) {
            ofCurrentTransaction().json = json;
        } else {
            store(json, host.isTransactionOpen());
        }
    }

    Optional<String> last() {
        return uncommitted.stream()
                .flatMap(pending -> Stream.ofNullable(pending.json))
                .reduce((outer, inner) -> inner)
                .or(() -> progress.lastCheckpoint(attempt.claim().id()));
    }

    private Uncommitted ofCurrentTransaction() {
        for (Uncommitted pending : uncommitted) {
            if (Thread.currentThread().equals(pending.activeOn)) {
                return pending;
            }
        }
        Uncommitted pending = new Uncommitted();
        TransactionSynchronizationManager.registerSynchronization(pending);
        uncommitted.add(pending);
        return pending;
    }

    private void store(String json, boolean inTransaction) {
        requireHeld(
                inTransaction
                        ? transactional.checkpoint(attempt.claim(), json)
                        : progress.checkpoint(attempt.claim(), json));
        // The outer transactions' checkpoints are older, and must not overwrite this one when they commit.
        uncommitted.stream().filter(outer -> outer.activeOn == null).forEach(outer -> outer.json = null);
    }

    private void requireHeld(boolean held) {
        if (!held) {
            throw new IllegalStateException("Job " + attempt.claim().id()
                    + " has ended or gone to another worker, so this attempt cannot store a checkpoint");
        }
    }

    /** The latest checkpoint of one transaction. */
    private final class Uncommitted implements TransactionSynchronization {

        private final Map<Object, String> atSavepoint = new WeakHashMap<>();

        /** Null while the transaction is suspended. */
        volatile @Nullable Thread activeOn = Thread.currentThread();

        volatile @Nullable String json;

        @Override
        public void suspend() {
            activeOn = null;
        }

        @Override
        public void resume() {
            activeOn = Thread.currentThread();
        }

        @Override
        public void savepoint(Object savepoint) {
            Optional.ofNullable(json).ifPresent(latest -> atSavepoint.put(savepoint, latest));
        }

        @Override
        public void savepointRollback(Object savepoint) {
            json = atSavepoint.get(savepoint);
        }

        @Override
        public void beforeCommit(boolean readOnly) {
            if (!readOnly && host.isTransactionOpen()) {
                storeLatest(true);
            }
        }

        /** Stores the checkpoint of a transaction that could not write it: a read-only one, or another database's. */
        @Override
        public void afterCommit() {
            storeLatest(false);
        }

        @Override
        public void afterCompletion(int status) {
            uncommitted.remove(this);
        }

        private void storeLatest(boolean inTransaction) {
            String latest = json;
            json = null;
            // If the transaction completes the job, no later attempt will need the checkpoint.
            if (latest != null && !attempt.isCompleting()) {
                store(latest, inTransaction);
            }
        }
    }
}
