package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.OutcomeRecorder;
import dev.rowcall.internal.attempt.RecordedOutcomes;
import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.store.LostTransactions;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.WorkerStore;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.annotation.Transactional;

/** Takes back the jobs of workers that have died or stopped. Not final, because Spring proxies it. */
class JobRescuer {

    private static final Logger LOG = LoggerFactory.getLogger(JobRescuer.class);

    private final WorkerStore workers;
    private final LostTransactions transactions;
    private final RetryPolicy policy;
    private final OutcomeRecorder recorder;

    JobRescuer(WorkerStore workers, LostTransactions transactions, RetryPolicy policy, OutcomeRecorder recorder) {
        this.workers = workers;
        this.transactions = transactions;
        this.policy = policy;
        this.recorder = recorder;
    }

    /** Takes back a silent worker's jobs. If a job's row is locked, that job and the worker's row stay for a retry. */
    @Transactional
    public void rescue(WorkerId silent) {
        if (!workers.lockIfSilent(silent)) {
            return;
        }
        // End the worker's open transactions first, because they may have locked the rows of its jobs.
        boolean locksAreFree = transactions.end(silent);
        List<Claim> owned = workers.ownedBy(silent);
        RecordedOutcomes recorded = recorder.recordInTransaction(
                owned.stream().map(claim -> policy.workerLost(claim, silent)).toList());
        workers.remove(silent);
        AfterCommit.run(() -> owned.forEach(claim -> recorder.committed(claim, true)));
        long recovered = owned.stream().filter(recorded::has).count();
        if (recovered > 0) {
            LOG.warn("Worker {} fell silent; took back its {} jobs", silent.name(), recovered);
            List<String> failed = owned.stream()
                    .filter(claim -> recorded.kindOf(claim) == Outcome.Kind.FAILED)
                    .map(claim -> claim.id() + " on " + claim.queue())
                    .toList();
            if (!failed.isEmpty()) {
                LOG.error(
                        "{} jobs failed for good, because their last attempt ended with that worker. The first is job {}",
                        failed.size(),
                        failed.get(0));
            }
            if (!locksAreFree) {
                LOG.warn(
                        "Worker {} has open transactions that this database user may not end, so their locks stay until"
                                + " their queue's timeout. Grant pg_signal_backend to the user, or give all replicas the same one.",
                        silent.name());
            }
        }
    }

    /** Hands back the jobs that a stopping worker still owns, such as those of a claim whose response was lost. */
    @Transactional
    public void leave(WorkerId stopping) {
        workers.lock(stopping);
        recorder.recordInTransaction(
                workers.ownedBy(stopping).stream().map(policy::interrupted).toList());
        workers.remove(stopping);
    }
}
