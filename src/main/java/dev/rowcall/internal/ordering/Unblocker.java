package dev.rowcall.internal.ordering;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.TimeBudget;
import dev.rowcall.internal.store.UnblockStore;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/**
 * Makes blocked jobs ready when their turn has come. A process does so right after its own enqueues and outcomes, and
 * {@link #watch} catches the rest.
 */
public final class Unblocker implements AutoCloseable {
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);

    private final UnblockStore unblocker;
    private final Notifier signals;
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

    public Unblocker(UnblockStore unblocker, Notifier signals, BackgroundThreads loops) {
        this.unblocker = unblocker;
        this.signals = signals;
        this.loop = loops.start("unblocking");
        this.alarm = loop.alarm(Duration.ZERO, this::step);
    }

    /** A transaction that may have left wakes has committed. */
    public void soon() {
        alarm.ring();
    }

    /** Whether children wait for this running job, whose end leaves no wake. */
    public boolean isStalledOn(long id) {
        return !stalled.isEmpty() && stalled.contains(id);
    }

    /** Does on this thread all that can be done now. */
    public void now() {
        boolean more = true;
        while (more) {
            more = step();
        }
    }

    /** Looks after the wakes of SQL producers, and of processes that died, until the answer is run or the loop stops. */
    public Runnable watch(BackgroundThread timer, Duration pollInterval) {
        timer.every(() -> signals.patience(pollInterval), () -> {
            sweepIsDue = true;
            soon();
        });
        return signals.subscribe(signal -> {
            if (signal.kind() == Notification.Kind.BLOCKED || signal.kind() == Notification.Kind.MISSED) {
                soon();
            }
        });
    }

    /** True if another step would get more done at once. */
    private synchronized boolean step() {
        boolean beginsSweep = sweepIsDue && sweepCost.isZero() && sweeps.begin();
        sweepIsDue = false;
        long start = System.nanoTime();
        UnblockStore.Step step = unblocker.step(beginsSweep);
        if (beginsSweep || step.sweeps() || !sweepCost.isZero()) {
            sweepCost = sweepCost.plusNanos(System.nanoTime() - start);
            sweeps.spent(sweepCost);
            sweepCost = step.sweeps() ? sweepCost : Duration.ZERO;
        }
        Notification.of(step.readied()).forEach(signals::send);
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
            alarm.ringIn(more ? Duration.ZERO : pause);
        } else {
            pause = Duration.ZERO;
        }
        return more;
    }

    /** A short-lived producer still makes its last jobs ready. */
    @Override
    public void close() {
        loop.stop(Duration.ofSeconds(1));
    }
}
