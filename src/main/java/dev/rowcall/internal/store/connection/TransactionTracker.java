package dev.rowcall.internal.store.connection;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.PriorityOrdered;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/**
 * Tracks whether this thread's transactions are still open. Spring does not say: in {@code afterCommit} and in a
 * {@code @TransactionalEventListener} it reports the ended transaction as active, and statements that join it are never
 * committed.
 */
final class TransactionTracker {

    /** The keys are weak, because Spring does not tell listeners about the end of every transaction. */
    private final ThreadLocal<Map<ConnectionHolder, Phase>> byConnection = ThreadLocal.withInitial(WeakHashMap::new);

    /**
     * Follows this manager's transactions.
     *
     * @param connection gives a new transaction's connection, or null if the manager is for another DataSource
     * @param onWritable is called with each such connection whose transaction is not read-only
     */
    void watch(
            ConfigurableTransactionManager manager,
            Supplier<@Nullable ConnectionHolder> connection,
            Consumer<ConnectionHolder> onWritable) {
        // Copy the list, because another thread may be iterating over it.
        List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
        listeners.add(new TransactionExecutionListener() {
            @Override
            public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
                if (failure == null
                        && transaction.isNewTransaction()
                        && TransactionSynchronizationManager.isSynchronizationActive()) {
                    Phase phase = new Phase(transaction, connection);
                    TransactionSynchronizationManager.registerSynchronization(phase);
                    ConnectionHolder holder = connection.get();
                    if (holder != null) {
                        byConnection.get().put(holder, phase);
                        if (!transaction.isReadOnly()) {
                            onWritable.accept(holder);
                        }
                    }
                }
            }

            @Override
            public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
                if (transaction.isNewTransaction()) {
                    byConnection.get().remove(connection.get());
                }
            }

            @Override
            public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
                afterCommit(transaction, failure);
            }
        });
        manager.setTransactionExecutionListeners(listeners);
    }

    /** The state of the transaction that holds this connection. */
    State stateOf(ConnectionHolder holder) {
        Phase phase = byConnection.get().get(holder);
        if (phase != null) {
            return phase.state();
        }
        return isInCompletionCallback() ? State.UNKNOWN : State.OPEN;
    }

    /** The state of the transaction that was begun last, on whatever resource. */
    State innermost() {
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || !TransactionSynchronizationManager.isSynchronizationActive()) {
            return State.NONE;
        }
        return innermostPhase().map(Phase::state).orElse(State.UNKNOWN);
    }

    boolean isInnermost(ConnectionHolder holder) {
        return TransactionSynchronizationManager.isSynchronizationActive()
                && innermostPhase()
                        .equals(Optional.ofNullable(byConnection.get().get(holder)));
    }

    void flush() {
        innermostPhase().ifPresent(phase -> {
            if (phase.open instanceof TransactionStatus status) {
                status.flush();
            }
        });
    }

    private static Optional<Phase> innermostPhase() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                ? TransactionSynchronizationManager.getSynchronizations().stream()
                        .filter(Phase.class::isInstance)
                        .map(Phase.class::cast)
                        .findFirst()
                : Optional.empty();
    }

    /** For a manager that is not a bean, and so is not watched, only the stack can tell. */
    private static boolean isInCompletionCallback() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(
                        frame -> frame.getClassName().equals(TransactionSynchronizationUtils.class.getName())
                                && frame.getMethodName().startsWith("invokeAfter")));
    }

    enum State {
        NONE,
        OPEN,
        /** The transaction has committed or rolled back, and Spring is running its callbacks. */
        ENDED,
        /** The transaction's manager is not watched. */
        UNKNOWN
    }

    /** Learns of a transaction's end before any callback of the application's. */
    private final class Phase implements TransactionSynchronization, PriorityOrdered {

        private final Supplier<@Nullable ConnectionHolder> connection;

        @Nullable
        TransactionExecution open;

        Phase(TransactionExecution transaction, Supplier<@Nullable ConnectionHolder> connection) {
            this.open = transaction;
            this.connection = connection;
        }

        State state() {
            return open == null ? State.ENDED : State.OPEN;
        }

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        /** A transaction that several jobs share may resume on another thread. */
        @Override
        public void resume() {
            ConnectionHolder holder = connection.get();
            if (holder != null) {
                byConnection.get().put(holder, this);
            }
        }

        @Override
        public void afterCommit() {
            open = null;
        }

        @Override
        public void afterCompletion(int status) {
            open = null;
        }
    }
}
