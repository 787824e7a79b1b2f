package dev.rowcall.internal.consumer;

import dev.rowcall.internal.attempt.QueuePoller;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.PendingPolls.PendingPoll;
import dev.rowcall.internal.job.CompletionWatcher;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ScanCursor;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Claims jobs for consumers. A request that finds none waits in {@link PendingPolls}, and holds no thread. */
public final class LongPollService {

    /** How long an idle queue's entry is kept for its cursor, which may have been expensive to find. */
    private static final Duration KEEP_IDLE = Duration.ofMinutes(1);

    /** The number of queues that are claimed from at once, each on a connection of the host pool. */
    private static final int THREADS = 4;

    private final LongPollClaimer claimer;
    private final ReceiptService receipts;
    private final ByteBudget budget;
    private final CompletionWatcher completions;
    private final RowcallTransactions transactions;
    private final QueueSettingsCache settingsCache;
    private final RowcallProperties properties;
    private final Map<String, PendingPolls> pendingByQueue = new ConcurrentHashMap<>();
    private final WaitDeadlines deadlines;
    private volatile @Nullable Running running;

    LongPollService(
            LongPollClaimer claimer,
            ReceiptService receipts,
            ByteBudget budget,
            CompletionWatcher completions,
            RowcallTransactions transactions,
            QueueSettingsCache settingsCache,
            RowcallProperties properties) {
        this.claimer = claimer;
        this.receipts = receipts;
        this.budget = budget;
        this.completions = completions;
        this.transactions = transactions;
        this.settingsCache = settingsCache;
        this.properties = properties;
        this.deadlines = new WaitDeadlines(properties.http().maxWaiting());
    }

    /** Completes with the jobs, or with none after the wait. Cancel the future if the consumer disconnects. */
    public CompletableFuture<List<ClaimedJob>> claim(ConsumerRequest request, Duration wait) {
        Running current = running();
        QueueSettings settings = settingsCache.of(request.queue());
        int mostAtOnce =
                Math.min(settings.globalConcurrency().most(), settings.rate().count());
        if (request.min() > mostAtOnce) {
            throw new ValidationException(
                    "min",
                    "is %s, and the queue's limits never allow more than %s at once. Ask for fewer."
                            .formatted(request.min(), mostAtOnce));
        }
        PendingPoll poll = new PendingPoll(request);
        CompletableFuture<Void> deadline = deadlines.after(wait);
        // A short wait could end before the next poll, and so miss a job that no notification has announced.
        boolean needsOwnClaim = wait.compareTo(properties.worker().pollInterval()) <= 0;
        // Joining under the map's lock keeps the entry from being dropped as unused at this moment.
        PendingPolls pending = pendingByQueue.compute(QueueNames.require(request.queue()), (queue, known) -> {
            PendingPolls joined = known == null ? new PendingPolls() : known;
            if (joined.join(poll, needsOwnClaim)) {
                current.claimers().execute(() -> serve(joined, current));
            }
            return joined;
        });
        if (pending.isNew()) {
            current.poller().pollIn(Duration.ZERO);
        }
        var unusedExit = poll.response.whenComplete((jobs, thrown) -> {
            pending.leave(poll);
            deadline.complete(null);
        });
        var unusedTimeout = deadline.thenRun(() -> {
            if (pending.timeOut(poll)) {
                poll.response.complete(List.of());
            }
        });
        return poll.response;
    }

    /**
     * Completes with the result of {@code read}, once the job has finished or the wait is over.
     *
     * @param bytes returns the size to reserve in the share before reading
     */
    public <T> CompletableFuture<T> afterEnd(
            long id, Duration wait, ByteBudget.Share share, Supplier<Long> bytes, Supplier<T> read) {
        Running current = running();
        CompletableFuture<Void> deadline = deadlines.after(wait);
        CompletableFuture<Void> ended = completions.of(id);
        var unusedEnd = ended.thenRun(() -> deadline.complete(null));
        var unusedTimeout = deadline.thenRun(() -> ended.complete(null));
        // The transactions provide a network timeout. Without it, a few silent sockets would block all the readers.
        return deadline.thenComposeAsync(
                        nothing -> share.takeLater(transactions.inHostPoolTransaction(bytes)), current.readers())
                .thenApplyAsync(nothing -> transactions.inHostPoolTransaction(read), current.readers());
    }

    /** Returns the jobs claimed under this key, if the consumer still holds them, and counts them in the share. */
    public List<ClaimedJob> repeat(
            ReceiptService.Holder holder, String queue, String key, Duration visibility, ByteBudget.Share share) {
        List<ClaimedJob> jobs = receipts.repeat(holder, queue, key, visibility);
        share.takeNow(LongPollClaimer.bytes(jobs));
        return jobs;
    }

    /** The queues that exist and have been claimed from in about the last minute. */
    public List<String> queues() {
        return pendingByQueue.keySet().stream()
                .filter(settingsCache.all()::containsKey)
                .sorted()
                .toList();
    }

    /** The number of requests that are waiting. */
    public int waiting() {
        return deadlines.waiting();
    }

    void start(QueuePoller poller) {
        running = new Running(newExecutor("rowcall-consumer-"), newExecutor("rowcall-reader-"), poller);
        deadlines.start();
    }

    /** Responds to the waiting requests, and refuses new requests. */
    public void stop() {
        running = null;
        deadlines.stop();
    }

    /** These threads wait for the host pool, which on a {@code BackgroundThread} would fail the liveness check. */
    private static Executor newExecutor(String name) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory(name);
        factory.setDaemon(true);
        ThreadPoolExecutor threads =
                new ThreadPoolExecutor(THREADS, THREADS, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), factory);
        threads.allowCoreThreadTimeOut(true);
        return threads;
    }

    private Running running() {
        Running current = running;
        if (current == null) {
            throw UnavailableException.notRunning();
        }
        return current;
    }

    /** Forgets the queues that consumers no longer use, and returns the cursors of the rest. */
    Map<String, ScanCursor> cursors() {
        Map<String, ScanCursor> cursors = new HashMap<>();
        for (String queue : pendingByQueue.keySet()) {
            // A queue that does not exist is forgotten at once, or consumers could fill the memory with names.
            Duration keep = settingsCache.all().containsKey(queue) ? KEEP_IDLE : Duration.ZERO;
            PendingPolls pending =
                    pendingByQueue.computeIfPresent(queue, (name, known) -> known.isUnusedFor(keep) ? null : known);
            if (pending != null) {
                cursors.put(queue, pending.cursor());
            }
        }
        return cursors;
    }

    @Nullable
    ScanCursor cursorOf(String queue) {
        PendingPolls pending = pendingByQueue.get(queue);
        return pending == null ? null : pending.cursor();
    }

    void wake(String queue) {
        Running current = running;
        PendingPolls pending = pendingByQueue.get(queue);
        if (current != null && pending != null && pending.wake()) {
            current.claimers().execute(() -> serve(pending, current));
        }
    }

    /** Makes only one claim in each task, so that a busy queue cannot keep a thread from other queues. */
    private void serve(PendingPolls pending, Running current) {
        List<PendingPoll> batch = pending.nextBatch();
        if (batch.isEmpty()) {
            return;
        }
        ByteBudget.Share room = budget.share();
        claimFor(pending, batch, room, room.tryTake(claimer.mostBytes(batch)), current);
    }

    private void claimFor(
            PendingPolls pending, List<PendingPoll> batch, ByteBudget.Share room, boolean hasRoom, Running current) {
        try (room) {
            int fewerThan = claimer.claim(pending.cursor(), batch, hasRoom, current.poller()::pollIn);
            if (fewerThan == LongPollClaimer.NEEDS_ROOM) {
                claimWhenThereIsRoom(pending, batch, current);
                return;
            }
            pending.claimed(batch, fewerThan).forEach(poll -> poll.response.complete(List.of()));
            if (fewerThan == Integer.MAX_VALUE) {
                current.poller().pollIfOverdue();
            }
        } catch (Throwable thrown) {
            pending.clear().forEach(poll -> poll.response.completeExceptionally(thrown));
        }
        current.claimers().execute(() -> serve(pending, current));
    }

    /** Nothing is claimed during the wait, so a timeout spends no attempt. */
    private void claimWhenThereIsRoom(PendingPolls pending, List<PendingPoll> batch, Running current) {
        ByteBudget.Share room = budget.share();
        var unused = room.takeLater(claimer.mostBytes(batch))
                .whenCompleteAsync(
                        (nothing, noRoom) -> {
                            if (noRoom == null) {
                                claimFor(pending, batch, room, true, current);
                            } else {
                                room.close();
                                pending.clear().forEach(poll -> poll.response.completeExceptionally(noRoom));
                                serve(pending, current);
                            }
                        },
                        current.claimers());
    }

    private record Running(Executor claimers, Executor readers, QueuePoller poller) {}
}
