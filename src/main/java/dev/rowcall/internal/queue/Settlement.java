package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.GlobalConcurrency;
import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.Claim;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.Outcomes;
import dev.rowcall.internal.store.Sessions;
import dev.rowcall.internal.store.Waiting;
import dev.rowcall.internal.wakeup.Signal;
import dev.rowcall.internal.wakeup.Signals;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Records outcomes, and tells whoever may be waiting for them. */
public final class Settlement {
    private final Core core;
    private final Outcomes rows;

    public Settlement(Core core) {
        this(core, core.pool().sessions());
    }

    Settlement(Core core, Sessions sessions) {
        this.core = core;
        this.rows = new Outcomes(sessions);
    }

    /** Says which were recorded. Each of the others has lost its claim, or has its row locked for now. */
    public Predicate<Claim> record(List<Outcome> outcomes) {
        List<Waiting> requeued = new ArrayList<>();
        Predicate<Claim> recorded = rows.record(outcomes, requeued::add);
        core.signals().sendAfterCommit(Signal.of(requeued));
        if (outcomes.stream().anyMatch(outcome -> outcome.deadLetterQueue() != null)) {
            Signals.afterCommit(core.unblocking()::soon);
        }
        return recorded;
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

    private void committed(Claim claim, boolean followed, Consumer<Signal> signals) {
        QueueSettings queue = core.settings().of(claim.queue());
        core.endings().mayHaveEnded(claim.id());
        if (followed || queue.events().topic() != null || core.unblocking().isStalledOn(claim.id())) {
            core.unblocking().soon();
        }
        if (!queue.globalConcurrency().equals(GlobalConcurrency.NONE)) {
            signals.accept(new Signal(Signal.Kind.READY, claim.queue(), Long.MAX_VALUE));
        }
    }
}
