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

/** Ends the attempts of consumers, in transactions that one refused outcome does not fail. */
final class ConsumerAttempts {

    private final RowcallTransactions transactions;
    private final ReceiptStore leases;
    private final OutcomeRecorder settlement;
    private final JobMeters meters;

    ConsumerAttempts(
            RowcallTransactions transactions, ReceiptStore leases, OutcomeRecorder settlement, JobMeters meters) {
        this.transactions = transactions;
        this.leases = leases;
        this.settlement = settlement;
        this.meters = meters;
    }

    /** Savepoints cost round trips, so the work first runs without them, and again with them if it is refused. */
    <T> T inTransaction(Function<Ending, T> work) {
        // A caller's transaction cannot be run again.
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            try {
                return transactions.inTransaction(() -> work.apply(new Ending(settlement::recordAtOnce)));
            } catch (DataAccessException | TransactionException e) {
                if (!DatabaseErrors.mayBeOfOneRow(e)) {
                    throw e;
                }
            }
        }
        return transactions.inTransaction(() -> work.apply(new Ending(settlement::recordInTransaction)));
    }

    /** A job that failed before the one ahead of it would reach the dead-letter queue first. It gets another attempt instead. */
    private List<Outcome> failingOnlyAtGroupHead(List<Outcome> outcomes) {
        Set<Long> early = leases.behindTheirGroupsHead(outcomes.stream()
                .filter(outcome -> outcome.kind() == Outcome.Kind.FAILED)
                .map(outcome -> outcome.claim().id())
                .toList());
        return outcomes.stream()
                .map(outcome -> early.contains(outcome.claim().id())
                        ? Outcome.waiting(outcome.claim(), Outcome.Kind.RETRIED, outcome.error(), null)
                        : outcome)
                .toList();
    }

    /** Ends attempts in one transaction. */
    final class Ending {

        private final Function<List<Outcome>, RecordedOutcomes> recorder;

        private Ending(Function<List<Outcome>, RecordedOutcomes> recorder) {
            this.recorder = recorder;
        }

        RecordedOutcomes end(String consumer, List<ConsumerClaim> locked, Function<ConsumerClaim, Outcome> outcomeOf) {
            List<ConsumerClaim> waiting =
                    locked.stream().filter(lease -> !lease.running()).toList();
            if (!waiting.isEmpty()) {
                leases.hold(waiting, consumer, Duration.ZERO);
            }
            RecordedOutcomes recorded = recorder.apply(
                    failingOnlyAtGroupHead(locked.stream().map(outcomeOf).toList()));
            AfterCommit.run(() -> {
                for (ConsumerClaim lease : locked) {
                    settlement.committed(lease.claim(), lease.mayBlockOthers());
                    Outcome.Kind kind = recorded.kindOf(lease.claim());
                    if (lease.running() && kind != null) {
                        meters.of(lease.claim().queue()).ran(kind, lease.ran().toNanos());
                    }
                }
            });
            return recorded;
        }
    }
}
