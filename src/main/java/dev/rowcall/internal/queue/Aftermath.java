package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.Cap;
import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.Claim;
import dev.rowcall.internal.wakeup.Signal;
import java.util.function.Consumer;

/** Tells whoever may be waiting that an attempt's outcome has committed. */
public record Aftermath(Core core) {

    /** For a worker's own attempt. It fills the place under a limit itself, so no other process is told of that. */
    public void ofHandler(Claim claim, boolean followed) {
        ended(claim, followed, core.signals()::deliver);
    }

    /** {@code followed} says whether other jobs may be waiting for this one's end. */
    public void of(Claim claim, boolean followed) {
        ended(claim, followed, core.signals()::send);
    }

    private void ended(Claim claim, boolean followed, Consumer<Signal> signals) {
        QueueSettings queue = core.settings().of(claim.queue());
        core.endings().mayHaveEnded(claim.id());
        if (followed
                || queue.events().topic() != null
                || !queue.deadLetterQueue().isEmpty()
                || core.unblocking().isStalledOn(claim.id())) {
            core.unblocking().soon();
        }
        if (!queue.globalConcurrency().equals(Cap.NONE)) {
            signals.accept(new Signal(Signal.Kind.READY, claim.queue(), Long.MAX_VALUE));
        }
    }
}
