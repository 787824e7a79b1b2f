package dev.rowcall.internal.consumer;

import dev.rowcall.internal.attempt.QueuePoller;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.ValidationException;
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

/** Claims for consumers. A call that finds nothing waits among its queue's {@link PendingPolls}, where it is only an object. */
public final class LongPollService {

    /** An entry with no call in it is kept for its position, which may have been dear to find. */
    private static final Duration KEEP = Duration.ofMinutes(1);

    /** Claims for different queues that are under way at once, each on a connection of the host's pool. */
    private static final int THREADS = 4;

    private final LongPollClaimer dealer;
    private final ReceiptService receipts;
    private final ByteBudget budget;
    private final CompletionWatcher completions;
    private final RowcallTransactions transactions;
    private final QueueSettingsCache stored;
    private final RowcallProperties properties;
    private final Map<String, PendingPolls> waitersByQueue = new ConcurrentHashMap<>();
    private final WaitDeadlines deadlines;
    private volatile @Nullable Running running;

    LongPollService(
            LongPollClaimer dealer,
            ReceiptService receipts,
            ByteBudget budget,
            CompletionWatcher completions,
            RowcallTransactions transactions,
            QueueSettingsCache stored,
            RowcallProperties properties) {
        this.dealer = dealer;
        this.receipts = receipts;
        this.budget = budget;
        this.completions = completions;
        this.transactions = transactions;
        this.stored = stored;
        this.properties = properties;
        this.deadlines = new WaitDeadlines(properties.http().maxWaiting());
    }

    /** Completes with the jobs, or with none after the wait. Cancel it if the caller has gone. */
    public CompletableFuture<List<ClaimedJob>> claim(ConsumerRequest want, Duration wait) {
        Running now = running();
        QueueSettings settings = stored.of(want.queue());
        int mostAtOnce =
                Math.min(settings.globalConcurrency().most(), settings.rate().count());
        if (want.min() > mostAtOnce) {
            throw new ValidationException(
                    "min",
                    "is %s, and the queue's limits never allow more than %s at once. Ask for fewer."
                            .formatted(want.min(), mostAtOnce));
        }
        PendingPolls.Call call = new PendingPolls.Call(want);
        CompletableFuture<Void> deadline = deadlines.after(wait);
        // A short wait might end before the poll that would find a job which no signal has announced.
        boolean looksForItself = wait.compareTo(properties.worker().pollInterval()) <= 0;
        // Under the map's lock, so that the entry is not dropped as unused just now.
        PendingPolls waiters = waitersByQueue.compute(QueueNames.require(want.queue()), (queue, known) -> {
            PendingPolls joined = known == null ? new PendingPolls() : known;
            if (joined.join(call, looksForItself)) {
                now.threads().execute(() -> serve(joined, now));
            }
            return joined;
        });
        if (waiters.isNew()) {
            now.poller().pollIn(Duration.ZERO);
        }
        var unusedExit = call.answer.whenComplete((jobs, thrown) -> {
            waiters.leave(call);
            deadline.complete(null);
        });
        var unusedTimeout = deadline.thenRun(() -> {
            if (waiters.timeOut(call)) {
                call.answer.complete(List.of());
            }
        });
        return call.answer;
    }

    /**
     * Completes with what {@code read} gives, once the job has ended or the wait is over.
     *
     * @param bytes says how much of the share the reading will take
     */
    public <T> CompletableFuture<T> afterEnd(
            long id, Duration wait, ByteBudget.Share share, Supplier<Long> bytes, Supplier<T> read) {
        Running now = running();
        CompletableFuture<Void> deadline = deadlines.after(wait);
        CompletableFuture<Void> ended = completions.of(id);
        var unusedEnd = ended.thenRun(() -> deadline.complete(null));
        var unusedTimeout = deadline.thenRun(() -> ended.complete(null));
        // In a transaction for the sake of its timeout: a few silent sockets would take all the readers.
        return deadline.thenComposeAsync(
                        nothing -> share.takeLater(transactions.inHostPoolTransaction(bytes)), now.readers())
                .thenApplyAsync(nothing -> transactions.inHostPoolTransaction(read), now.readers());
    }

    /** The jobs of the claim that was made under this key, if they are still held. They count against the share. */
    public List<ClaimedJob> repeat(
            ReceiptService.Holder holder, String queue, String key, Duration visibility, ByteBudget.Share share) {
        List<ClaimedJob> jobs = receipts.repeat(holder, queue, key, visibility);
        share.takeNow(LongPollClaimer.bytes(jobs));
        return jobs;
    }

    public ReceiptService receipts() {
        return receipts;
    }

    /** The queues that exist and have been claimed from in about the last minute. */
    public List<String> queues() {
        return waitersByQueue.keySet().stream()
                .filter(stored.all()::containsKey)
                .sorted()
                .toList();
    }

    /** The calls that are waiting. */
    public int waiting() {
        return deadlines.waiting();
    }

    void start(QueuePoller poller) {
        running = new Running(threads("rowcall-consumer-"), threads("rowcall-reader-"), poller);
        deadlines.start();
    }

    /** Answers the calls that wait, and refuses further ones. */
    public void stop() {
        running = null;
        deadlines.stop();
    }

    /** Not loops: they wait for the host's pool, which must not look like a stuck process. They end when idle. */
    private static Executor threads(String name) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory(name);
        factory.setDaemon(true);
        ThreadPoolExecutor threads =
                new ThreadPoolExecutor(THREADS, THREADS, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), factory);
        threads.allowCoreThreadTimeOut(true);
        return threads;
    }

    private Running running() {
        Running now = running;
        if (now == null) {
            throw UnavailableException.notRunning();
        }
        return now;
    }

    /** The cursors of the queues that consumers wait for. It first forgets the queues that nobody has used for a while. */
    Map<String, ScanCursor> cursors() {
        Map<String, ScanCursor> cursors = new HashMap<>();
        for (String queue : waitersByQueue.keySet()) {
            // The entry of a queue that does not exist goes at once, or callers could fill the memory with names.
            Duration keep = stored.all().containsKey(queue) ? KEEP : Duration.ZERO;
            PendingPolls waiters =
                    waitersByQueue.computeIfPresent(queue, (name, known) -> known.isUnusedFor(keep) ? null : known);
            if (waiters != null) {
                cursors.put(queue, waiters.position());
            }
        }
        return cursors;
    }

    @Nullable
    ScanCursor cursorOf(String queue) {
        PendingPolls waiters = waitersByQueue.get(queue);
        return waiters == null ? null : waiters.position();
    }

    void wake(String queue) {
        Running now = running;
        PendingPolls waiters = waitersByQueue.get(queue);
        if (now != null && waiters != null && waiters.wake()) {
            now.threads().execute(() -> serve(waiters, now));
        }
    }

    /** One claim for each task, so that a busy queue cannot keep a thread from the others. */
    private void serve(PendingPolls waiters, Running now) {
        List<PendingPolls.Call> group = waiters.nextGroup();
        if (group.isEmpty()) {
            return;
        }
        ByteBudget.Share room = budget.share();
        deal(waiters, group, room, room.tryTake(dealer.mostBytes(group)), now);
    }

    private void deal(
            PendingPolls waiters, List<PendingPolls.Call> group, ByteBudget.Share room, boolean hasRoom, Running now) {
        try (room) {
            int fewerThan = dealer.deal(waiters.position(), group, hasRoom, now.poller()::pollIn);
            if (fewerThan == LongPollClaimer.NEEDS_ROOM) {
                dealWhenThereIsRoom(waiters, group, now);
                return;
            }
            waiters.claimed(group, fewerThan).forEach(call -> call.answer.complete(List.of()));
            if (fewerThan == Integer.MAX_VALUE) {
                now.poller().pollIfOverdue();
            }
        } catch (Throwable thrown) {
            waiters.clear().forEach(call -> call.answer.completeExceptionally(thrown));
        }
        now.threads().execute(() -> serve(waiters, now));
    }

    /** Nothing is claimed meanwhile, so a refusal spends no attempt. */
    private void dealWhenThereIsRoom(PendingPolls waiters, List<PendingPolls.Call> group, Running now) {
        ByteBudget.Share room = budget.share();
        var unused = room.takeLater(dealer.mostBytes(group))
                .whenCompleteAsync(
                        (nothing, refusal) -> {
                            if (refusal == null) {
                                deal(waiters, group, room, true, now);
                            } else {
                                room.close();
                                waiters.clear().forEach(call -> call.answer.completeExceptionally(refusal));
                                serve(waiters, now);
                            }
                        },
                        now.threads());
    }

    private record Running(Executor threads, Executor readers, QueuePoller poller) {}
}
