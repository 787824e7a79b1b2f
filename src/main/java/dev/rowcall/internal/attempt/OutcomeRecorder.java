package dev.rowcall.internal.attempt;

import dev.rowcall.internal.config.GlobalConcurrency;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.job.CompletionWatcher;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.OutcomeStore;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.dao.DataAccessException;

/** Records outcomes, and tells whoever may be waiting for them. */
public final class OutcomeRecorder {

    private final OutcomeStore store;
    private final RefusedOutcomes refusals;
    private final QueueSettingsCache settings;
    private final CompletionWatcher completions;
    private final Unblocker unblocker;
    private final Notifier notifier;

    OutcomeRecorder(
            OutcomeStore store,
            RefusedOutcomes refusals,
            QueueSettingsCache settings,
            CompletionWatcher completions,
            Unblocker unblocker,
            Notifier notifier) {
        this.store = store;
        this.refusals = refusals;
        this.settings = settings;
        this.completions = completions;
        this.unblocker = unblocker;
        this.notifier = notifier;
    }

    /** For a caller with no transaction. An outcome that the database refuses fails its own job, and holds up no other. */
    public RecordedOutcomes record(List<Outcome> outcomes) {
        return announced(recorded -> {
            // Each part is one statement, and so is recorded whole or not at all.
            for (List<Outcome> part : outcomes.stream()
                    .collect(Collectors.partitioningBy(outcome -> outcome.kind().finishes()))
                    .values()) {
                try {
                    recorded.add(store.record(part));
                } catch (DataAccessException e) {
                    if (!DatabaseErrors.mayBeOfOneRow(e)) {
                        throw e;
                    }
                    refusals.recordApart(part, recorded);
                }
            }
        });
    }

    /** Like {@link #record}, for a caller in a transaction. It costs a savepoint. */
    public RecordedOutcomes recordInTransaction(List<Outcome> outcomes) {
        return announced(recorded -> refusals.recordApart(outcomes, recorded));
    }

    /** Throws if the database refuses any of the outcomes. */
    public RecordedOutcomes recordAtOnce(List<Outcome> outcomes) {
        return announced(recorded -> recorded.add(store.record(outcomes)));
    }

    /** Why the database would refuse this outcome, if it would. It records nothing. */
    public Optional<String> whyRefused(Outcome outcome) {
        return refusals.whyRefused(outcome);
    }

    /** Says which of these claims are still good. */
    public Predicate<Claim> stillHeld(List<Claim> claims) {
        return store.stillHeld(claims);
    }

    /** An attempt's outcome has committed. {@code followed} says whether other jobs may be waiting for that. */
    public void committed(Claim claim, boolean mayBlockOthers) {
        committed(claim, mayBlockOthers, notifier::send);
    }

    /** The same for a worker's own attempt. It fills the place under a limit itself, so no other process is told of that. */
    public void committedHere(Claim claim, boolean mayBlockOthers) {
        committed(claim, mayBlockOthers, notifier::sendLocally);
    }

    private void committed(Claim claim, boolean mayBlockOthers, Consumer<Notification> signals) {
        QueueSettings queue = settings.of(claim.queue());
        completions.mayHaveEnded(claim.id());
        if (mayBlockOthers || queue.events().topic() != null || unblocker.isStalledOn(claim.id())) {
            unblocker.trigger();
        }
        if (!queue.globalConcurrency().equals(GlobalConcurrency.NONE)) {
            signals.accept(new Notification(Notification.Kind.READY, claim.queue(), Long.MAX_VALUE));
        }
    }

    /** Tells the pollers of the jobs that wait again and of the dead letters, even if the recording throws halfway. */
    private RecordedOutcomes announced(Consumer<RecordedOutcomes> recording) {
        RecordedOutcomes recorded = new RecordedOutcomes();
        try {
            recording.accept(recorded);
            return recorded;
        } finally {
            notifier.announceAfterCommit(recorded.requeued);
            if (recorded.hasDeadLetters) {
                AfterCommit.run(unblocker::trigger);
            }
        }
    }
}
