package dev.rowcall.internal.consumer;

import dev.rowcall.internal.attempt.QueuePoller;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.store.DueTimeStore;
import dev.rowcall.internal.store.ScanCursor;
import jakarta.annotation.PostConstruct;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;

/** Wakes a queue's long polls when the queue has a job due. */
public final class ConsumerPoller extends QueuePoller {

    private final LongPollService longPolls;

    ConsumerPoller(LongPollService longPolls, DueTimeStore dueTimes, BackgroundThread consumers) {
        super(dueTimes, consumers);
        this.longPolls = longPolls;
    }

    @PostConstruct
    void start() {
        longPolls.start(this);
    }

    @Override
    @Scheduled(fixedDelayString = "${rowcall.worker.poll-interval}", scheduler = "consumers")
    protected void poll() {
        try {
            wakeDueQueues(longPolls.cursors());
        } catch (RuntimeException e) {
            // The schedule would retry only after a whole poll interval. An extra poll retries with a short backoff.
            pollIn(Duration.ZERO);
            throw e;
        }
    }

    @Override
    protected @Nullable ScanCursor cursorOf(String queue) {
        return longPolls.cursorOf(queue);
    }

    @Override
    protected void wake(String queue) {
        longPolls.wake(queue);
    }
}
