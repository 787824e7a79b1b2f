package dev.rowcall.internal.attempt;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.OutcomeStore;
import dev.rowcall.internal.store.WaitingJob;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the database made of some outcomes. */
public final class RecordedOutcomes {

    private final Map<Claim, Outcome.Kind> kinds = new HashMap<>();
    private final Set<Claim> refused = new HashSet<>();

    final List<WaitingJob> requeued = new ArrayList<>();
    boolean hasDeadLetters;

    RecordedOutcomes() {}

    /** How the attempt was ended. Null if it was not: its claim is stale, its row is locked, or all was refused. */
    public Outcome.@Nullable Kind kindOf(Claim claim) {
        return kinds.get(claim);
    }

    public boolean has(Claim claim) {
        return kinds.containsKey(claim);
    }

    /** Whether the database refused the outcome that it was given. Any that it has is then a failure with that cause. */
    public boolean wasRefused(Claim claim) {
        return refused.contains(claim);
    }

    void add(OutcomeStore.Written written) {
        for (Outcome outcome : written.outcomes()) {
            add(outcome.claim(), outcome.kind());
            hasDeadLetters |= outcome.deadLetterQueue() != null;
        }
        requeued.addAll(written.requeued());
    }

    void add(Claim claim, Outcome.Kind kind) {
        kinds.put(claim, kind);
    }

    void refuse(Claim claim) {
        refused.add(claim);
    }
}
