package dev.rowcall.internal.attempt;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.store.Outcome;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the database made of some outcomes. */
public final class RecordedOutcomes {

    private final Map<Claim, Outcome.Kind> kinds = new HashMap<>();
    private final Set<Claim> refused = new HashSet<>();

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

    void add(Claim claim, Outcome.Kind kind) {
        kinds.put(claim, kind);
    }

    void refuse(Claim claim) {
        refused.add(claim);
    }
}
