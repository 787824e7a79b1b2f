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
 * One attempt's checkpoints. One that is set in a transaction is stored only with that transaction's commit, so it is never
 * ahead of the work that it describes. Until then it is in memory, where it holds no lock that a cancel would wait for.
 */
final class Checkpoints {

    private final Attempt attempt;
    private final HostDatabase host;
    private final TransactionalCompleter fence;
    private final ProgressStore notes;
    /** One for each open transaction that has a checkpoint, the innermost last. */
    private final Deque<Uncommitted> uncommitted = new ConcurrentLinkedDeque<>();

    Checkpoints(Attempt attempt, HostDatabase host, TransactionalCompleter fence, ProgressStore notes) {
        this.attempt = attempt;
        this.host = host;
        this.fence = fence;
        this.notes = notes;
    }

    void set(String json) {
        requireHeld(!attempt.isDecided());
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
                .or(() -> notes.lastCheckpoint(attempt.claim().id()));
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
        requireHeld(inTransaction ? fence.checkpoint(attempt.claim(), json) : notes.checkpoint(attempt.claim(), json));
        // Those of the transactions around this one were set earlier, and must not replace it when they commit.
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

        /** For a transaction that could not hold it: a read-only one, or another database's. */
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
            // A transaction that completes the job leaves no attempt to go on from it.
            if (latest != null && !attempt.isCompleting()) {
                store(latest, inTransaction);
            }
        }
    }
}
