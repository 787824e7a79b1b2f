package dev.rowcall.internal.attempt;

import dev.rowcall.internal.config.GlobalConcurrency;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.OutcomeStore;
import dev.rowcall.internal.store.WaitingJob;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.dao.DataAccessException;

/** Records outcomes, and tells whoever may be waiting for them. */
public final class OutcomeRecorder {
    private final Core core;
    private final OutcomeStore rows;
    private final RefusedOutcomes refusals;

    public OutcomeRecorder(Core core) {
        this(core, core.pool().sessions());
    }

    public OutcomeRecorder(Core core, RowcallTransactions sessions) {
        this.core = core;
        this.rows = new OutcomeStore(sessions);
        this.refusals = new RefusedOutcomes(core, sessions, this::recordAtOnce);
    }

    /** For a caller with no transaction. An outcome that the database refuses fails its job, and holds up no other. */
    public RecordedOutcomes record(List<Outcome> outcomes) {
        RecordedOutcomes recorded = new RecordedOutcomes();
        // Each part is one statement, and so is recorded whole or not at all.
        for (List<Outcome> part : outcomes.stream()
                .collect(Collectors.partitioningBy(outcome -> outcome.kind().finishes()))
                .values()) {
            try {
                recordAtOnce(part, recorded);
            } catch (DataAccessException e) {
                if (!DatabaseErrors.mayBeOfOneRow(e)) {
                    throw e;
                }
                refusals.recordApart(part, recorded);
            }
        }
        return recorded;
    }

    /** The same inside a transaction, at the cost of a savepoint. */
    public RecordedOutcomes recordInTransaction(List<Outcome> outcomes) {
        RecordedOutcomes recorded = new RecordedOutcomes();
        refusals.recordApart(outcomes, recorded);
        return recorded;
    }

    /** Throws if the database refuses any of them. */
    public RecordedOutcomes recordAtOnce(List<Outcome> outcomes) {
        RecordedOutcomes recorded = new RecordedOutcomes();
        recordAtOnce(outcomes, recorded);
        return recorded;
    }

    private void recordAtOnce(List<Outcome> outcomes, RecordedOutcomes recorded) {
        if (outcomes.isEmpty()) {
            return;
        }
        List<WaitingJob> requeued = new ArrayList<>();
        Predicate<Claim> written = rows.record(outcomes, requeued::add);
        for (Outcome outcome : outcomes) {
            if (written.test(outcome.claim())) {
                recorded.add(outcome.claim(), outcome.kind());
            }
        }
        core.signals().sendAfterCommit(Notification.of(requeued));
        if (outcomes.stream().anyMatch(outcome -> outcome.deadLetterQueue() != null)) {
            Notifier.afterCommit(core.unblocking()::soon);
        }
    }

    /** Why the database would refuse this outcome, if it would. It records nothing. */
    public Optional<String> whyRefused(Outcome outcome) {
        return refusals.whyRefused(outcome);
    }

    /** Says which of these claims are still good. */
    public Predicate<Claim> stillHeld(List<Claim> claims) {
        return rows.stillHeld(claims);
    }

    /** An attempt's outcome has committed. {@code followed} says whether other jobs may be waiting for that. */
    public void committed(Claim claim, boolean followed) {
        committed(claim, followed, core.signals()::send);
    }

    /** The same for a worker's own attempt. It fills the place under a limit itself, so no other process is told of that. */
    public void committedHere(Claim claim, boolean followed) {
        committed(claim, followed, core.signals()::deliver);
    }

    private void committed(Claim claim, boolean followed, Consumer<Notification> signals) {
        QueueSettings queue = core.settings().of(claim.queue());
        core.endings().mayHaveEnded(claim.id());
        if (followed || queue.events().topic() != null || core.unblocking().isStalledOn(claim.id())) {
            core.unblocking().soon();
        }
        if (!queue.globalConcurrency().equals(GlobalConcurrency.NONE)) {
            signals.accept(new Notification(Notification.Kind.READY, claim.queue(), Long.MAX_VALUE));
        }
    }
}
