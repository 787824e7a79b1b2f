package dev.rowcall.internal.queue;

import dev.rowcall.internal.store.Claim;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.Outcomes;
import dev.rowcall.internal.store.Sessions;
import dev.rowcall.internal.store.Waiting;
import dev.rowcall.internal.wakeup.Signal;
import dev.rowcall.internal.wakeup.Signals;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Records outcomes, and wakes the pollers for the jobs that they put back. */
public final class Settlement {

    private final Outcomes rows;
    private final Signals signals;

    public Settlement(Core core) {
        this(core, core.pool().sessions());
    }

    Settlement(Core core, Sessions sessions) {
        this.rows = new Outcomes(sessions);
        this.signals = core.signals();
    }

    /** Says which were recorded. Each of the others has lost its claim, or has its row locked for now. */
    public Predicate<Claim> record(List<Outcome> outcomes) {
        List<Waiting> requeued = new ArrayList<>();
        Predicate<Claim> recorded = rows.record(outcomes, requeued::add);
        signals.sendAfterCommit(Signal.of(requeued));
        return recorded;
    }

    /** Says which of these claims are still good. */
    public Predicate<Claim> stillHeld(List<Claim> claims) {
        return rows.stillHeld(claims);
    }
}
