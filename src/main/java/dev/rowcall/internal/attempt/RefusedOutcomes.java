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
 * Finds the outcomes of a batch that the database refuses, records the others, and fails the refused jobs with the cause.
 * An error that is about the whole database ends no job, and is thrown.
 */
final class RefusedOutcomes {

    private static final Logger LOG = LoggerFactory.getLogger(RefusedOutcomes.class);

    private final OutcomeStore rows;
    private final RefusedJobStore jobs;
    private final InstallationStore installation;
    private final RowcallTransactions transactions;
    private final RetryPolicy policy;
    private final AttemptLog attemptLog;

    RefusedOutcomes(
            OutcomeStore rows,
            RefusedJobStore jobs,
            InstallationStore installation,
            RowcallTransactions transactions,
            RetryPolicy policy,
            AttemptLog attemptLog) {
        this.rows = rows;
        this.jobs = jobs;
        this.installation = installation;
        this.transactions = transactions;
        this.policy = policy;
        this.attemptLog = attemptLog;
    }

    /** Halves the outcomes until each part is recorded, or is one outcome that is refused. */
    void recordApart(List<Outcome> outcomes, RecordedOutcomes recorded) {
        if (outcomes.size() == 1) {
            Outcome outcome = outcomes.get(0);
            causeOfRefusal(() -> record(outcomes, recorded)).ifPresent(cause -> end(outcome, cause, recorded));
        } else if (!outcomes.isEmpty() && refusal(() -> record(outcomes, recorded)) != null) {
            recordApart(outcomes.subList(0, outcomes.size() / 2), recorded);
            recordApart(outcomes.subList(outcomes.size() / 2, outcomes.size()), recorded);
        }
    }

    /** Why the database would refuse this outcome, if it would. */
    Optional<String> whyRefused(Outcome outcome) {
        return causeOfRefusal(() -> transactions.dryRun(() -> rows.record(List.of(outcome))));
    }

    /** Tries ever plainer endings, of which none loses a payload that may still be needed. */
    private void end(Outcome refused, String cause, RecordedOutcomes recorded) {
        Claim claim = refused.claim();
        recorded.refuse(claim);
        Outcome failed = policy.refused(refused, cause);
        String error = requireNonNull(failed.error());
        boolean hadFailed = refused.kind() == Outcome.Kind.FAILED;
        boolean workIsDone = refused.kind() == Outcome.Kind.SUCCEEDED;
        Outcome setAside = Outcome.waiting(claim, Outcome.Kind.RETRIED, error, Durations.LONGEST);
        List<Supplier<Optional<String>>> endings = List.of(
                () -> hadFailed
                        ? fail(claim, refused.error(), error, Form.AS_IT_IS, recorded)
                        : record(failed, recorded, "has failed"),
                () -> fail(claim, null, error, Form.AS_IT_IS, recorded),
                () -> fail(claim, refused.error(), error, Form.UNDER_A_NEW_ID, recorded),
                () -> fail(claim, null, error, workIsDone ? Form.WITHOUT_PAYLOAD : Form.UNDER_A_NEW_ID, recorded),
                () -> record(setAside, recorded, "cannot finish, and waits until it is rescheduled"));
        for (Supplier<Optional<String>> ending : endings) {
            if (refusal(() -> ending.get().ifPresent(fate -> log(claim, cause, fate))) == null) {
                return;
            }
        }
        log(claim, cause, "stays running until the database accepts a change of it");
    }

    private Optional<String> fail(
            Claim claim, @Nullable String earlier, String error, Form form, RecordedOutcomes recorded) {
        Optional<Long> keptAs = transactions.inSavepoint(() -> jobs.fail(claim, earlier, error, form));
        keptAs.ifPresent(id -> recorded.add(claim, Outcome.Kind.FAILED));
        return keptAs.map(id -> switch (form) {
            case AS_IT_IS -> "has failed, with no dead letter or status event";
            case UNDER_A_NEW_ID -> "has failed, and is kept as job " + id;
            case WITHOUT_PAYLOAD -> "has failed, and is kept without its payload";
        });
    }

    private Optional<String> record(Outcome outcome, RecordedOutcomes recorded, String fate) {
        record(List.of(outcome), recorded);
        return recorded.has(outcome.claim()) ? Optional.of(fate) : Optional.empty();
    }

    private void record(List<Outcome> outcomes, RecordedOutcomes recorded) {
        recorded.add(transactions.inSavepoint(() -> rows.record(outcomes)));
    }

    /** For a statement about one job. */
    private Optional<String> causeOfRefusal(Runnable statement) {
        DataAccessException refusal = refusal(statement);
        // A sequence that is behind also gives a dead letter or a status event an id that is taken.
        if (refusal != null && DatabaseErrors.isDuplicateKey(refusal)) {
            installation.catchUpJobIds();
            refusal = refusal(statement);
        }
        return Optional.ofNullable(refusal).map(DatabaseErrors::describe);
    }

    /** Null if the database has accepted the statement. */
    private @Nullable DataAccessException refusal(Runnable statement) {
        try {
            statement.run();
            return null;
        } catch (DataAccessException e) {
            if (!DatabaseErrors.mayBeOfOneRow(e)) {
                throw e;
            }
            // A missing right or table is no job's fault, and fails this too.
            rows.recordNone();
            return e;
        }
    }

    private void log(Claim claim, String cause, String fate) {
        AfterCommit.run(() -> {
            if (attemptLog.shouldLog(claim.queue(), "had their outcome refused by the database")) {
                LOG.error(
                        "Job {} on {} {}, because the database refused its outcome: {}",
                        claim.id(),
                        claim.queue(),
                        fate,
                        cause);
            }
        });
    }
}
