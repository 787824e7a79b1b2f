package dev.rowcall.internal.consumer;

import dev.rowcall.internal.attempt.OutcomeRecorder;
import dev.rowcall.internal.attempt.RecordedOutcomes;
import dev.rowcall.internal.model.ConsumerClaim;
import dev.rowcall.internal.monitoring.JobMeters;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.ReceiptStore;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Ends consumers' attempts. An outcome that the database refuses does not fail the rest of its transaction. */
final class ConsumerAttempts {

    private final RowcallTransactions transactions;
    private final ReceiptStore store;
    private final OutcomeRecorder outcomeRecorder;
    private final JobMeters meters;

    ConsumerAttempts(
            RowcallTransactions transactions, ReceiptStore store, OutcomeRecorder outcomeRecorder, JobMeters meters) {
        this.transactions = transactions;
        this.store = store;
        this.outcomeRecorder = outcomeRecorder;
        this.meters = meters;
    }

    /** Savepoints cost round trips, so the work first runs without them, and again with them if a row is refused. */
    <T> T inTransaction(Function<Transaction, T> work) {
        // A caller's transaction cannot be run again.
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            try {
                return transactions.inTransaction(() -> work.apply(new Transaction(outcomeRecorder::recordAtOnce)));
            } catch (DataAccessException | TransactionException e) {
                if (!DatabaseErrors.mayBeOfOneRow(e)) {
                    throw e;
                }
            }
        }
        return transactions.inTransaction(() -> work.apply(new Transaction(outcomeRecorder::recordInTransaction)));
    }

    /** Retries a failed job that is not its group's head, which would otherwise become a dead letter out of order. */
    private List<Outcome> failOnlyAtGroupHead(List<Outcome> outcomes) {
        Set<Long> notAtHead = store.behindTheirGroupsHead(outcomes.stream()
                .filter(outcome -> outcome.kind() == Outcome.Kind.FAILED)
                .map(outcome -> outcome.claim().id())
                .toList());
        return outcomes.stream()
                .map(outcome -> notAtHead.contains(outcome.claim().id())
                        ? Outcome.waiting(outcome.claim(), Outcome.Kind.RETRIED, outcome.error(), null)
                        : outcome)
                .toList();
    }

    /** Ends attempts in the open transaction. */
    final class Transaction {

        private final Function<List<Outcome>, RecordedOutcomes> recordOutcomes;

        private Transaction(Function<List<Outcome>, RecordedOutcomes> recordOutcomes) {
            this.recordOutcomes = recordOutcomes;
        }

        RecordedOutcomes endAttempts(
                String consumer, List<ConsumerClaim> locked, Function<ConsumerClaim, Outcome> outcomeOf) {
            List<ConsumerClaim> waiting =
                    locked.stream().filter(held -> !held.running()).toList();
            if (!waiting.isEmpty()) {
                store.hold(waiting, consumer, Duration.ZERO);
            }
            RecordedOutcomes recorded = recordOutcomes.apply(
                    failOnlyAtGroupHead(locked.stream().map(outcomeOf).toList()));
            AfterCommit.run(() -> {
                for (ConsumerClaim held : locked) {
                    outcomeRecorder.committed(held.claim(), held.mayBlockOthers());
                    Outcome.Kind kind = recorded.kindOf(held.claim());
                    if (held.running() && kind != null) {
                        meters.of(held.claim().queue()).ran(kind, held.ran().toNanos());
                    }
                }
            });
            return recorded;
        }
    }
}
