package dev.rowcall.internal.consumer;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.store.DueTimeStore;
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
    private static final Duration POLL_GAP = Duration.ofMillis(10);

    /** A busy queue's position must be measured this often, however long the poll interval is. */
    private static final long BUSY_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** An entry with no call in it is kept for its position, which may have been dear to find. */
    private static final Duration KEEP = Duration.ofMinutes(1);

    /** Claims for different queues that are under way at once, each on a connection of the host's pool. */
    private static final int THREADS = 4;

    private final Map<String, PendingPolls> waitersByQueue = new ConcurrentHashMap<>();
    private final Core core;
    private final RowcallTransactions sessions;
    private final WaitDeadlines deadlines;
    private final ByteBudget budget;
    private final ReceiptService receipts;
    private final LongPollClaimer dealer;
    private final DueTimeStore dueTimes;
    private volatile @Nullable Running running;
    private volatile long polledAt = System.nanoTime();

    public LongPollService(Core core) {
        this.core = core;
        this.deadlines = new WaitDeadlines(core.properties().http().maxWaiting());
        this.budget = new ByteBudget(core.properties().http().maxInFlight());
        this.sessions = RowcallTransactions.onHostPool(core.host(), core.properties());
        this.receipts = ReceiptService.on(core, sessions);
        this.dealer = new LongPollClaimer(core, sessions, receipts);
        this.dueTimes = new DueTimeStore(core.pool());
    }

    /** Completes with the jobs, or with none after the wait. Cancel it if the caller has gone. */
    public CompletableFuture<List<ClaimedJob>> claim(ConsumerRequest want, Duration wait) {
        Running now = running();
        QueueSettings settings = core.settings().of(want.queue());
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
        boolean looksForItself = wait.compareTo(core.properties().worker().pollInterval()) <= 0;
        // Under the map's lock, so that the entry is not dropped as unused just now.
        PendingPolls waiters = waitersByQueue.compute(QueueNames.require(want.queue()), (queue, known) -> {
            PendingPolls joined = known == null ? new PendingPolls() : known;
            if (joined.join(call, looksForItself)) {
                now.threads().execute(() -> serve(joined, now));
            }
            return joined;
        });
        if (waiters.isNew()) {
            now.polls().ring();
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
        CompletableFuture<Void> ended = core.endings().of(id);
        var unusedEnd = ended.thenRun(() -> deadline.complete(null));
        var unusedTimeout = deadline.thenRun(() -> ended.complete(null));
        // In a transaction for the sake of its timeout: a few silent sockets would take all the readers.
        return deadline.thenComposeAsync(nothing -> share.takeLater(sessions.inTransaction(bytes)), now.readers())
                .thenApplyAsync(nothing -> sessions.inTransaction(read), now.readers());
    }

    /** The jobs of the claim that was made under this key, if they are still held. They count against the share. */
    public List<ClaimedJob> repeat(
            ReceiptService.Holder holder, String queue, String key, Duration visibility, ByteBudget.Share share) {
        List<ClaimedJob> jobs = receipts.repeat(holder, queue, key, visibility);
        share.takeNow(LongPollClaimer.bytes(jobs));
        return jobs;
    }

    public ByteBudget budget() {
        return budget;
    }

    public ReceiptService receipts() {
        return receipts;
    }

    /** The queues that exist and have been claimed from in about the last minute. */
    public List<String> queues() {
        return waitersByQueue.keySet().stream()
                .filter(core.settings().all()::containsKey)
                .sorted()
                .toList();
    }

    /** The calls that are waiting. */
    public int waiting() {
        return deadlines.waiting();
    }

    public void start() {
        BackgroundThread loop = core.loops().start("consumers");
        CoalescingTask polls = loop.alarm(POLL_GAP, this::poll);
        running = new Running(
                threads("rowcall-consumer-"),
                threads("rowcall-reader-"),
                loop,
                polls,
                core.signals().subscribe(this::hear));
        polls.ring();
        deadlines.start();
    }

    /** Answers the calls that wait, and refuses further ones. */
    public void stop() {
        Running stopped = running();
        running = null;
        deadlines.stop();
        stopped.unsubscribe().run();
        stopped.loop().stop(Duration.ZERO);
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

    private void hear(Notification signal) {
        Running now = running;
        PendingPolls waiters = waitersByQueue.get(signal.queue());
        if (now != null && waiters != null && signal.kind() == Notification.Kind.READY) {
            waiters.position().rewind(signal.since());
            wake(waiters, now);
        } else if (now != null && signal.asksForPoll(waiters != null)) {
            now.polls().ring();
        }
    }

    private void poll() {
        Running now = running;
        Map<String, ScanCursor> positions = new HashMap<>();
        for (String queue : waitersByQueue.keySet()) {
            // The entry of a queue that does not exist goes at once, or callers could fill the memory with names.
            Duration keep = core.settings().all().containsKey(queue) ? KEEP : Duration.ZERO;
            PendingPolls waiters =
                    waitersByQueue.computeIfPresent(queue, (name, known) -> known.isUnusedFor(keep) ? null : known);
            if (waiters != null) {
                positions.put(queue, waiters.position());
            }
        }
        if (now == null || positions.isEmpty()) {
            return;
        }
        polledAt = System.nanoTime();
        now.polls().ringIn(core.properties().worker().pollInterval());
        for (DueTimeStore.Peek peek : ScanCursor.poll(dueTimes, positions)) {
            if (peek.isClaimable()) {
                wake(requireNonNull(waitersByQueue.get(peek.queue())), now);
            }
            if (peek.nextIn() != null) {
                now.polls().ringIn(peek.nextIn());
            }
        }
    }

    private void wake(PendingPolls waiters, Running now) {
        if (waiters.wake()) {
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
            int fewerThan = dealer.deal(waiters.position(), group, hasRoom, now.polls()::ringIn);
            if (fewerThan == LongPollClaimer.NEEDS_ROOM) {
                dealWhenThereIsRoom(waiters, group, now);
                return;
            }
            waiters.claimed(group, fewerThan).forEach(call -> call.answer.complete(List.of()));
            if (fewerThan == Integer.MAX_VALUE && System.nanoTime() - polledAt > BUSY_POLL_NANOS) {
                now.polls().ring();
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

    private record Running(
            Executor threads, Executor readers, BackgroundThread loop, CoalescingTask polls, Runnable unsubscribe) {}
}
