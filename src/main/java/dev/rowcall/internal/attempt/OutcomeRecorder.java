package dev.rowcall.internal.attempt;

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

/** Records the outcomes of attempts, and notifies the pollers, blocked jobs and callers that wait for them. */
public final class OutcomeRecorder {

    private final OutcomeStore store;
    private final RefusedOutcomes refusedOutcomes;
    private final QueueSettingsCache settings;
    private final CompletionWatcher completions;
    private final Unblocker unblocker;
    private final Notifier notifier;

    OutcomeRecorder(
            OutcomeStore store,
            RefusedOutcomes refusedOutcomes,
            QueueSettingsCache settings,
            CompletionWatcher completions,
            Unblocker unblocker,
            Notifier notifier) {
        this.store = store;
        this.refusedOutcomes = refusedOutcomes;
        this.settings = settings;
        this.completions = completions;
        this.unblocker = unblocker;
        this.notifier = notifier;
    }

    /** Records outside a transaction. An outcome that the database refuses fails its own job, and delays no other. */
    public RecordedOutcomes record(List<Outcome> outcomes) {
        return recordAndAnnounce(recorded -> {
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
                    refusedOutcomes.recordByHalving(part, recorded);
                }
            }
        });
    }

    /** Like {@link #record}, but in the caller's transaction, at the cost of a savepoint. */
    public RecordedOutcomes recordInTransaction(List<Outcome> outcomes) {
        return recordAndAnnounce(recorded -> refusedOutcomes.recordByHalving(outcomes, recorded));
    }

    /** Records with no savepoint, and throws if the database refuses any of the outcomes. */
    public RecordedOutcomes recordAtOnce(List<Outcome> outcomes) {
        return recordAndAnnounce(recorded -> recorded.add(store.record(outcomes)));
    }

    /** Returns why the database would refuse this outcome, if it would. Nothing is recorded. */
    public Optional<String> whyRefused(Outcome outcome) {
        return refusedOutcomes.whyRefused(outcome);
    }

    /** Returns a test for which of these claims still own their jobs. */
    public Predicate<Claim> stillHeld(List<Claim> claims) {
        return store.stillHeld(claims);
    }

    /** Notifies whatever may wait for this attempt. Call it once the outcome has committed. */
    public void committed(Claim claim, boolean mayBlockOthers) {
        committed(claim, mayBlockOthers, notifier::send);
    }

    /** Like {@link #committed}, but notifies only this process: a worker refills the place that it freed itself. */
    public void committedHere(Claim claim, boolean mayBlockOthers, boolean isPlaceFree) {
        committed(claim, mayBlockOthers, isPlaceFree ? notifier::sendLocally : refilled -> {});
    }

    private void committed(Claim claim, boolean mayBlockOthers, Consumer<Notification> send) {
        QueueSettings queue = settings.of(claim.queue());
        completions.mayHaveEnded(claim.id());
        if (mayBlockOthers || queue.events().topic() != null || unblocker.isStalledOn(claim.id())) {
            unblocker.trigger();
        }
        if (queue.limitsConcurrency()) {
            send.accept(Notification.ofFreePlace(claim.queue()));
        }
    }

    /** Runs the recording, and announces its requeued jobs, dead letters and hooks even if it throws halfway. */
    private RecordedOutcomes recordAndAnnounce(Consumer<RecordedOutcomes> recording) {
        RecordedOutcomes recorded = new RecordedOutcomes();
        try {
            recording.accept(recorded);
            return recorded;
        } finally {
            notifier.announceAfterCommit(recorded.requeued);
            if (recorded.hasWakes) {
                AfterCommit.run(unblocker::trigger);
            }
        }
    }
}
