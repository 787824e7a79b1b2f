package dev.rowcall.faults.load;

import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Journal;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.function.ThrowingConsumer;
import tools.jackson.databind.JsonNode;

/** The mixed workload, from its start until nothing is left to do. The seed fixes what each actor does, but not when. */
public final class Load implements AutoCloseable {
    private final Testimony testimony = new Testimony();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    /** The actors that make work, and those that do it. */
    private final List<Future<?>> causes = new ArrayList<>();

    private final List<Future<?>> consumers = new ArrayList<>();
    private final Random seeds;
    private final Rig rig;
    private final Calls calls;
    private final Producers producers;
    private final Operator operator;
    private final Nemesis nemesis;
    private final SqsClients sqs;

    private volatile boolean producing = true;
    private volatile boolean consuming = true;

    public Load(Rig rig, long seed, int jobsPerSecond) throws IOException {
        Orders orders = new Orders();
        this.seeds = new Random(seed);
        this.rig = rig;
        this.calls = new Calls(rig, testimony);
        this.producers = new Producers(rig, testimony, orders, jobsPerSecond);
        this.operator = new Operator(calls, orders);
        this.nemesis = new Nemesis(rig, testimony, producers, orders);
        this.sqs = new SqsClients(rig, testimony);
        calls.startSchedule();
        causes.add(repeat(() -> producing, sqs::sendStandard));
        Stream.of("a", "b", "c")
                .forEach(group -> causes.add(repeat(() -> producing, random -> sqs.sendInOrder(group, random))));
        Stream.of(SqsClients.STANDARD, SqsClients.STANDARD, SqsClients.FIFO, SqsClients.FIFO)
                .forEach(queue -> consumers.add(repeat(() -> consuming, random -> sqs.receive(queue, random))));
        HttpConsumer consumer = new HttpConsumer(calls, new Journal(rig.folder()));
        IntStream.range(0, 32).forEach(n -> causes.add(repeat(() -> producing, producers::step)));
        causes.add(repeat(() -> producing, producers::beginFlow));
        IntStream.range(0, 4).forEach(n -> consumers.add(repeat(() -> consuming, consumer::step)));
        causes.add(repeat(() -> producing, random -> {
            backlog().ifPresent(producers::backlogIs);
            Thread.sleep(500);
        }));
        consumers.add(repeat(() -> consuming, random -> {
            rig.nodes().forEach(Node::isUp);
            Thread.sleep(100);
        }));
        // Several, because a call to a frozen worker holds one up.
        IntStream.range(0, 4).forEach(n -> causes.add(repeat(() -> producing, operator::step)));
    }

    public Testimony testimony() {
        return testimony;
    }

    /** The jobs whose commits have been confirmed so far. */
    public long jobs() {
        return producers.committed();
    }

    /** Inflicts the faults of each deck in shuffled order, the decks side by side, until it is enough or the backlog is stuck. */
    public void inflict(List<List<Fault>> decks, BooleanSupplier enough) throws Exception {
        inflict(decks, () -> true, enough);
    }

    /** The same, but a fault that has hit before is inflicted only while another is due. */
    public void inflict(List<List<Fault>> decks, BooleanSupplier isDue, BooleanSupplier enough) throws Exception {
        List<Future<?>> dealers = new ArrayList<>();
        for (List<Fault> deck : decks) {
            List<Fault> left = new ArrayList<>();
            dealers.add(repeat(() -> !enough.getAsBoolean() && !producers.haveGivenUp(), random -> {
                if (left.isEmpty()) {
                    left.addAll(deck);
                }
                Thread.sleep(random.nextInt(2000));
                Fault fault = left.get(random.nextInt(left.size()));
                if ((count(fault) == 0 || isDue.getAsBoolean())
                        && !enough.getAsBoolean()
                        && nemesis.inflict(fault, random.nextLong())) {
                    left.remove(fault);
                }
            }));
        }
        awaitAll(dealers);
    }

    /** Lets the workload run for this long with no fault. */
    public void rest(Duration time) throws InterruptedException {
        nemesis.awaitLingering();
        Thread.sleep(time.toMillis());
    }

    /** How often this fault has been inflicted so far. */
    public long count(Fault fault) {
        return testimony.faults.stream().filter(span -> span.fault() == fault).count();
    }

    /** Stops producing, and waits for the backlog to go. It gives up when that has not shrunk for this long. */
    public void settle(Duration patience) throws Exception {
        producing = false;
        awaitAll(causes);
        nemesis.awaitLingering();
        testimony.calmAt = System.nanoTime();
        long lastTick = ticks();
        awaitProgress(patience, () -> Math.max(0, lastTick + 2 - ticks()));
        calls.stopSchedule();
        awaitProgress(patience, () -> {
            operator.tidyUp();
            return backlog().orElse(Long.MAX_VALUE);
        });
        consuming = false;
        awaitAll(consumers);
    }

    @Override
    public void close() {
        producing = false;
        consuming = false;
        threads.shutdownNow();
        sqs.close();
    }

    private long ticks() {
        return rig.cluster().stored().lastTick();
    }

    /** Counts of one instant can miss a job that is changing its state, so nothing must be left three times in a row. */
    private static void awaitProgress(Duration patience, LongSupplier left) throws InterruptedException {
        long least = Long.MAX_VALUE;
        long movedAt = System.nanoTime();
        for (int empty = 0; empty < 3 && System.nanoTime() - movedAt < patience.toNanos(); Thread.sleep(200)) {
            long now = left.getAsLong();
            empty = now == 0 ? empty + 1 : 0;
            movedAt = now < least ? System.nanoTime() : movedAt;
            least = Math.min(least, now);
        }
    }

    private Optional<Long> backlog() {
        return calls.list("GET", "/queues", null, "queues")
                .map(queues -> queues.stream()
                        .flatMap(queue -> Stream.of("scheduled", "blocked", "ready", "running")
                                .map(queue::get))
                        .mapToLong(JsonNode::longValue)
                        .sum());
    }

    private Future<?> repeat(BooleanSupplier goesOn, ThrowingConsumer<Random> step) {
        Random random = new Random(seeds.nextLong());
        return threads.submit(() -> {
            while (goesOn.getAsBoolean()) {
                step.accept(random);
            }
        });
    }

    /** Fails as soon as one of them has, since the others may be waiting for it. */
    private static void awaitAll(List<Future<?>> futures) throws Exception {
        for (List<Future<?>> open = new ArrayList<>(futures); !open.isEmpty(); Thread.sleep(50)) {
            for (Future<?> done : open.stream().filter(Future::isDone).toList()) {
                done.get();
                open.remove(done);
            }
        }
    }
}
