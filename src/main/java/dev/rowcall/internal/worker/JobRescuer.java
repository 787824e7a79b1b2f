package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.OutcomeRecorder;
import dev.rowcall.internal.attempt.RecordedOutcomes;
import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.store.LostTransactions;
import dev.rowcall.internal.store.WorkerStore;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.annotation.Transactional;

/** Takes jobs from workers that are gone. Not final, because Spring proxies it. */
class JobRescuer {

    private static final Logger LOG = LoggerFactory.getLogger(JobRescuer.class);

    private final WorkerStore workers;
    private final LostTransactions transactions;
    private final RetryPolicy policy;
    private final OutcomeRecorder settlement;

    JobRescuer(WorkerStore workers, LostTransactions transactions, RetryPolicy policy, OutcomeRecorder settlement) {
        this.workers = workers;
        this.transactions = transactions;
        this.policy = policy;
        this.settlement = settlement;
    }

    /** A job whose row is locked stays, and keeps its worker's row for the next try. */
    @Transactional
    public void recover(WorkerId silent) {
        if (!workers.lockIfSilent(silent)) {
            return;
        }
        // First, because one of them may have locked its job's row.
        boolean locksAreFree = transactions.end(silent);
        List<Claim> owned = workers.ownedBy(silent);
        RecordedOutcomes recorded = settlement.recordInTransaction(
                owned.stream().map(claim -> policy.workerLost(claim, silent)).toList());
        workers.remove(silent);
        AfterCommit.run(() -> owned.forEach(claim -> settlement.committed(claim, true)));
        long recovered = owned.stream().filter(recorded::has).count();
        if (recovered > 0) {
            LOG.warn("Worker {} fell silent; took back its {} jobs", silent.name(), recovered);
            if (!locksAreFree) {
                LOG.warn(
                        "Worker {} has open transactions that this database user may not end, so their locks stay until"
                                + " their queue's timeout. Grant pg_signal_backend to the user, or give all replicas the same one.",
                        silent.name());
            }
        }
    }

    /** Hands back whatever a stopping worker could not account for, such as a claim whose answer it never got. */
    @Transactional
    public void leave(WorkerId stopping) {
        workers.lock(stopping);
        settlement.recordInTransaction(
                workers.ownedBy(stopping).stream().map(policy::interrupted).toList());
        workers.remove(stopping);
    }
}
