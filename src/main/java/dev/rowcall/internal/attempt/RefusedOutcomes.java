package dev.rowcall.internal.attempt;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.runtime.AttemptLog;
import dev.rowcall.internal.store.InstallationStore;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.OutcomeStore;
import dev.rowcall.internal.store.RefusedJobStore;
import dev.rowcall.internal.store.RefusedJobStore.Form;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;

/**
 * Finds the outcomes in a batch that the database refuses, fails those jobs with the cause, and records the rest. An
 * error that concerns the whole database fails no job, and is rethrown.
 */
final class RefusedOutcomes {

    private static final Logger LOG = LoggerFactory.getLogger(RefusedOutcomes.class);

    private final OutcomeStore outcomeStore;
    private final RefusedJobStore refusedJobs;
    private final InstallationStore installation;
    private final RowcallTransactions transactions;
    private final RetryPolicy policy;
    private final AttemptLog attemptLog;

    RefusedOutcomes(
            OutcomeStore outcomeStore,
            RefusedJobStore refusedJobs,
            InstallationStore installation,
            RowcallTransactions transactions,
            RetryPolicy policy,
            AttemptLog attemptLog) {
        this.outcomeStore = outcomeStore;
        this.refusedJobs = refusedJobs;
        this.installation = installation;
        this.transactions = transactions;
        this.policy = policy;
        this.attemptLog = attemptLog;
    }

    /** Halves the batch until each part is either recorded or a single refused outcome. */
    void recordByHalving(List<Outcome> outcomes, RecordedOutcomes recorded) {
        if (outcomes.size() == 1) {
            Outcome outcome = outcomes.get(0);
            causeOfRefusal(() -> record(outcomes, recorded))
                    .ifPresent(cause -> recordFallback(outcome, cause, recorded));
        } else if (!outcomes.isEmpty() && tryStatement(() -> record(outcomes, recorded)) != null) {
            recordByHalving(outcomes.subList(0, outcomes.size() / 2), recorded);
            recordByHalving(outcomes.subList(outcomes.size() / 2, outcomes.size()), recorded);
        }
    }

    Optional<String> whyRefused(Outcome outcome) {
        return causeOfRefusal(() -> transactions.dryRun(() -> outcomeStore.record(List.of(outcome))));
    }

    /** Tries simpler and simpler ways to end the job. None of them drops a payload that may still be needed. */
    private void recordFallback(Outcome refused, String cause, RecordedOutcomes recorded) {
        Claim claim = refused.claim();
        recorded.refuse(claim);
        Outcome failed = policy.refused(refused, cause);
        String error = requireNonNull(failed.error());
        boolean hadFailed = refused.kind() == Outcome.Kind.FAILED;
        boolean workIsDone = refused.kind() == Outcome.Kind.SUCCEEDED;
        Outcome postponed = Outcome.waiting(claim, Outcome.Kind.RETRIED, error, Durations.LONGEST);
        List<Supplier<Optional<String>>> fallbacks = List.of(
                () -> hadFailed
                        ? fail(claim, refused.error(), error, Form.AS_IT_IS, recorded)
                        : record(failed, recorded, "has failed"),
                () -> fail(claim, null, error, Form.AS_IT_IS, recorded),
                () -> fail(claim, refused.error(), error, Form.UNDER_A_NEW_ID, recorded),
                () -> fail(claim, null, error, workIsDone ? Form.WITHOUT_PAYLOAD : Form.UNDER_A_NEW_ID, recorded),
                () -> record(postponed, recorded, "cannot finish, and waits until it is rescheduled"));
        for (Supplier<Optional<String>> fallback : fallbacks) {
            if (tryStatement(() -> fallback.get().ifPresent(consequence -> log(claim, cause, consequence))) == null) {
                return;
            }
        }
        log(claim, cause, "stays running until the database accepts a change of it");
    }

    private Optional<String> fail(
            Claim claim, @Nullable String earlier, String error, Form form, RecordedOutcomes recorded) {
        Optional<Long> keptAs = transactions.inSavepoint(() -> {
            Optional<Long> id = refusedJobs.fail(claim, earlier, error, form);
            // The hook may be what the database refuses. The job must fail all the same.
            id.ifPresent(kept -> tryStatement(() -> transactions.inSavepoint(() -> refusedJobs.enqueueHook(kept))));
            return id;
        });
        keptAs.ifPresent(id -> recorded.add(claim, Outcome.Kind.FAILED));
        return keptAs.map(id -> switch (form) {
            case AS_IT_IS -> "has failed, with no dead letter or status event";
            case UNDER_A_NEW_ID -> "has failed, and is kept as job " + id;
            case WITHOUT_PAYLOAD -> "has failed, and is kept without its payload";
        });
    }

    private Optional<String> record(Outcome outcome, RecordedOutcomes recorded, String consequence) {
        record(List.of(outcome), recorded);
        return recorded.has(outcome.claim()) ? Optional.of(consequence) : Optional.empty();
    }

    private void record(List<Outcome> outcomes, RecordedOutcomes recorded) {
        recorded.add(transactions.inSavepoint(() -> outcomeStore.record(outcomes)));
    }

    /** Runs a statement about one job, and returns the cause if the database refuses it. */
    private Optional<String> causeOfRefusal(Runnable statement) {
        DataAccessException refusal = tryStatement(statement);
        // If the id sequence is behind, a dead letter or a status event gets an id that is already taken.
        if (refusal != null && DatabaseErrors.isDuplicateKey(refusal)) {
            installation.catchUpJobIds();
            refusal = tryStatement(statement);
        }
        return Optional.ofNullable(refusal).map(DatabaseErrors::describe);
    }

    /** Runs the statement. Returns the database's refusal, or null if the statement succeeded. */
    private @Nullable DataAccessException tryStatement(Runnable statement) {
        try {
            statement.run();
            return null;
        } catch (DataAccessException e) {
            if (!DatabaseErrors.mayBeOfOneRow(e)) {
                throw e;
            }
            // A missing privilege or table is not caused by any job. In that case this empty statement throws too.
            outcomeStore.recordNone();
            return e;
        }
    }

    private void log(Claim claim, String cause, String consequence) {
        AfterCommit.run(() -> {
            if (attemptLog.shouldLog(claim.queue(), "had their outcome refused by the database")) {
                LOG.error(
                        "Job {} on {} {}, because the database refused its outcome: {}",
                        claim.id(),
                        claim.queue(),
                        consequence,
                        cause);
            }
        });
    }
}
