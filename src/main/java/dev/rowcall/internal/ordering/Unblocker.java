package dev.rowcall.internal.ordering;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.TimeBudget;
import dev.rowcall.internal.store.UnblockStore;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/**
 * Makes blocked jobs ready when their turn has come. A process does so right after its own enqueues and outcomes, and
 * {@link UnblockTimer} catches the rest.
 */
public final class Unblocker {
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);

    private final UnblockStore store;
    private final QueueSettingsCache settings;
    private final Notifier notifier;
    private final BackgroundThread loop;
    private final CoalescingTask alarm;
    private final TimeBudget sweeps = new TimeBudget();
    private volatile Set<Long> stalled = Set.of();
    private volatile boolean sweepIsDue;

    /** The time that the sweep which is under way has taken so far. */
    private Duration sweepCost = Duration.ZERO;

    private Duration pause = Duration.ZERO;

    /** While a round is under way, the transaction id at which it ends. Wakes that it leaves itself lie past that. */
    private long roundEnd;

    private final Set<Long> stalledInRound = new HashSet<>();

    Unblocker(UnblockStore store, QueueSettingsCache settings, Notifier notifier, BackgroundThreads threads) {
        this.store = store;
        this.settings = settings;
        this.notifier = notifier;
        this.loop = threads.start("unblocking", Duration.ofSeconds(1));
        this.alarm = loop.task(Duration.ZERO, this::step);
    }

    /** A transaction that may have left wakes has committed. */
    public void trigger() {
        alarm.trigger();
    }

    /** Whether children wait for this running job, whose end leaves no wake. */
    public boolean isStalledOn(long id) {
        return !stalled.isEmpty() && stalled.contains(id);
    }

    /** Does on this thread all that can be done now. */
    public void runNow() {
        boolean more = true;
        while (more) {
            more = step();
        }
    }

    /** Like {@link #trigger}, and also looks through all wakes, if the time budget for that allows. */
    void sweepSoon() {
        sweepIsDue = true;
        trigger();
    }

    /** True if another step would get more done at once. */
    private synchronized boolean step() {
        boolean beginsSweep = sweepIsDue && sweepCost.isZero() && sweeps.begin();
        sweepIsDue = false;
        long start = System.nanoTime();
        UnblockStore.Batch step = store.nextBatch(beginsSweep, settings.defaults());
        if (beginsSweep || step.sweeps() || !sweepCost.isZero()) {
            sweepCost = sweepCost.plusNanos(System.nanoTime() - start);
            sweeps.spent(sweepCost);
            sweepCost = step.sweeps() ? sweepCost : Duration.ZERO;
        }
        notifier.announceAfterCommit(step.readied());
        stalledInRound.addAll(step.stalled());
        roundEnd = roundEnd == 0 ? step.newest() : roundEnd;
        boolean more = step.sweeps() || (step.hasBacklog() && (step.moved() || step.reached() < roundEnd));
        if (!more) {
            roundEnd = 0;
            stalled = Set.copyOf(stalledInRound);
            stalledInRound.clear();
        }
        more |= step.again() && step.moved();
        pause = step.moved()
                ? Duration.ZERO
                : Durations.clamp(pause.plus(pause.dividedBy(2)), Duration.ofMillis(2), LONGEST_PAUSE);
        if (more || step.again() || step.hasBacklog()) {
            alarm.triggerIn(more ? Duration.ZERO : pause);
        } else {
            pause = Duration.ZERO;
        }
        return more;
    }

    /** A short-lived producer still makes its last jobs ready. */
    @PreDestroy
    void stop() {
        loop.close();
    }
}
