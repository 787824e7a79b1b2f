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

/** Ends a consumer's attempt when its visibility timeout expires. */
public final class VisibilityReaper {
    /** How far the reaper looks ahead. Only the process that set a shorter timeout learns of it in time. */
    private static final Duration PERIOD = Duration.ofSeconds(5);

    private static final Duration GAP = Duration.ofMillis(10);
    private static final Duration LOCKED_ROW_PAUSE = Duration.ofMillis(200);

    /** A timeout's expiry is computed before its transaction commits, so it may appear in the past. */
    private static final long COMMIT_MARGIN_MICROS = TimeUnit.SECONDS.toMicros(1);

    private final ReceiptStore store;
    private final ReceiptService receipts;
    private final QueueSettingsCache settings;
    private final TimeBudget fullScans = new TimeBudget();
    private final BackgroundThread thread;
    private final CoalescingTask task;

    /** No timeout expires before this time. Under an old snapshot, a scan from the top would read all ended claims. */
    private long cursor;

    VisibilityReaper(
            ReceiptStore store, ReceiptService receipts, QueueSettingsCache settings, BackgroundThreads threads) {
        this.store = store;
        this.receipts = receipts;
        this.settings = settings;
        this.thread = threads.start("visibility", Duration.ofMillis(100));
        this.task = thread.task(GAP, this::reap);
    }

    @PostConstruct
    void start() {
        receipts.onVisibilityTimeout(task::triggerIn);
        task.trigger();
    }

    @PreDestroy
    void stop() {
        thread.close();
    }

    private void reap() {
        task.triggerIn(PERIOD);
        if (!fullScans.runIfAllowed(() -> reapFrom(0))) {
            reapFrom(cursor);
        }
    }

    private void reapFrom(long from) {
        ReceiptStore.Next next = store.next(from, PERIOD);
        Long first = next.expiresAt();
        cursor = Math.min(requireNonNullElse(first, Long.MAX_VALUE), next.now() - COMMIT_MARGIN_MICROS);
        if (first != null && first > next.now()) {
            task.triggerIn(Duration.of(first - next.now(), ChronoUnit.MICROS));
        } else if (first != null) {
            // Another process may have changed the queue's max-attempts a moment ago.
            settings.refresh();
            task.triggerIn(receipts.expire(cursor) ? Duration.ZERO : LOCKED_ROW_PAUSE);
        }
    }
}
