package dev.rowcall.internal.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ReceiptStore;
import dev.rowcall.internal.store.TimeBudget;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;

/** Ends the attempts of consumers whose visibility has lapsed, on time. */
public final class VisibilityReaper {
    /** How far it looks ahead. A shorter lease is known in time only to the process that gave it. */
    private static final Duration PERIOD = Duration.ofSeconds(5);

    private static final Duration GAP = Duration.ofMillis(10);
    private static final Duration LOCKED_ROW_PAUSE = Duration.ofMillis(200);

    /** A lease is stamped before it commits. */
    private static final long MARGIN = TimeUnit.SECONDS.toMicros(1);

    private final ReceiptStore leases;
    private final ReceiptService receipts;
    private final QueueSettingsCache settings;
    private final TimeBudget fromTheTop = new TimeBudget();
    private final BackgroundThread thread;
    private final CoalescingTask alarm;

    /** No lease has lapsed before this. Under an old snapshot, a search from the top would walk all that have ended. */
    private long reached;

    VisibilityReaper(
            ReceiptStore leases, ReceiptService receipts, QueueSettingsCache settings, BackgroundThreads threads) {
        this.leases = leases;
        this.receipts = receipts;
        this.settings = settings;
        this.thread = threads.start("visibility", Duration.ofMillis(100));
        this.alarm = thread.task(GAP, this::step);
    }

    @PostConstruct
    void start() {
        receipts.onVisibilityTimeout(alarm::triggerIn);
        alarm.trigger();
    }

    @PreDestroy
    void stop() {
        thread.close();
    }

    private void step() {
        alarm.triggerIn(PERIOD);
        if (!fromTheTop.runIfAllowed(() -> look(0))) {
            look(reached);
        }
    }

    private void look(long from) {
        ReceiptStore.Next next = leases.next(from, PERIOD);
        Long first = next.expiresAt();
        reached = Math.min(requireNonNullElse(first, Long.MAX_VALUE), next.now() - MARGIN);
        if (first != null && first > next.now()) {
            alarm.triggerIn(Duration.of(first - next.now(), ChronoUnit.MICROS));
        } else if (first != null) {
            // The queue's max-attempts may have been set a moment ago, by another process.
            settings.refresh();
            alarm.triggerIn(receipts.expire(reached) ? Duration.ZERO : LOCKED_ROW_PAUSE);
        }
    }
}
