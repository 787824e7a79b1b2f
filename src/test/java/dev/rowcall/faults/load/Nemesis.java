package dev.rowcall.faults.load;

import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Proxy;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Station;
import dev.rowcall.faults.worker.Task;
import dev.rowcall.faults.worker.WorkerApplication;
import java.sql.Connection;
import java.time.Duration;
import java.time.LocalTime;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.springframework.jdbc.support.JdbcUtils;

/** Inflicts faults, and undoes each. The lingering ones go on beside those that follow. */
final class Nemesis {
    private static final int LONGEST_LINGER_SECONDS = 14;

    private final Queue<CompletableFuture<Void>> lingering = new ConcurrentLinkedQueue<>();
    private final Rig rig;
    private final Testimony testimony;
    private final Producers producers;
    private final Orders orders;

    Nemesis(Rig rig, Testimony testimony, Producers producers, Orders orders) {
        this.rig = rig;
        this.testimony = testimony;
        this.producers = producers;
        this.orders = orders;
    }

    /** Says whether it did hit, and records it only then. */
    boolean inflict(Fault fault, long seed) throws Exception {
        if (Fault.OF_DATABASE.contains(fault)) {
            // Or one outage after another could keep a worker from ever starting.
            rig.nodes().stream().filter(Node::isRetryingItsStart).forEach(Node::awaitUp);
        }
        Random random = new Random(seed);
        Node node = rig.any(random);
        // A fault of the network hits one worker, or all that are up.
        List<Node> hit =
                random.nextInt(6) == 0 ? rig.nodes().stream().filter(Node::isUp).toList() : List.of(node);
        long began = System.nanoTime();
        boolean hasHit = !hit.isEmpty() || !Fault.OF_NETWORK.contains(fault);
        switch (fault) {
            case KILL -> busy(node).kill();
            case ROLLING_RESTART -> rig.nodes().forEach(next -> restart(next, Duration.ZERO));
            case FREEZE -> {
                Runnable thaw = busy(node).freeze();
                Thread.sleep(Rig.LEASE.toMillis() + random.nextInt(1500, 4000));
                thaw.run();
            }
            case HALT -> hasHit = halt(node);
            case CLOCK_SKEW -> restart(node, Duration.ofMinutes(random.nextBoolean() ? 10 : -10));
            case ENDED_CONNECTIONS -> endConnections(random);
            case CRASH -> {
                rig.cluster().crash();
                Thread.sleep(random.nextInt(2000));
                rig.cluster().recover();
            }
            case FAILOVER -> rig.cluster().failOver();
            case HELD_SNAPSHOT -> {
                Connection reader = rig.cluster().dataSource().getConnection();
                reader.createStatement()
                        .execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM pg_class");
                linger(random, () -> JdbcUtils.closeConnection(reader));
            }
            case EXHAUSTED_POOL ->
                hasHit = node.call("POST", "/hog?millis=" + (Rig.LEASE.toMillis() + 1000), null)
                        .body()
                        .matches("[1-9]\\d*");
            case CUT -> disturb(hit, Proxy::cut, random.nextInt(200, 7000));
            case DELAY ->
                disturb(
                        hit,
                        network -> network.delay(Duration.ofMillis(random.nextInt(5, 200))),
                        random.nextInt(1000, 3000));
            case SILENCE -> hit.forEach(next -> linger(random, next.network().silence()));
            case LOST_COMMIT_REPLY -> hasHit = loseReplies(random);
            case PGBOUNCER -> rig.pool();
        }
        if (hasHit) {
            testimony.faults.add(new Testimony.Span(fault, began, System.nanoTime()));
            if (fault == Fault.FREEZE || fault == Fault.CUT || fault == Fault.SILENCE) {
                long ended = System.nanoTime()
                        + (fault == Fault.SILENCE ? TimeUnit.SECONDS.toNanos(LONGEST_LINGER_SECONDS) : 0);
                (fault == Fault.FREEZE ? List.of(node) : hit)
                        .forEach(next -> testimony.isolations.add(new Testimony.Isolation(next, began, ended)));
            }
            System.out.printf(
                    "%tT %s, %d ms, after %d jobs%n",
                    LocalTime.now(), fault, (System.nanoTime() - began) / 1_000_000, producers.committed());
        }
        if (Fault.OF_WORKERS.contains(fault)) {
            rig.nodes().forEach(Node::awaitUp);
        }
        return hasHit;
    }

    void awaitLingering() {
        lingering.forEach(CompletableFuture::join);
    }

    /** Gives it slow payments, which it is the first to hear of, so that the fault meets open transactions. */
    private Node busy(Node node) throws InterruptedException {
        producers.send(orders.urgent(Station.PAYMENTS, 6, 1000, Task.Fate.SUCCEEDS), node);
        Thread.sleep(250);
        return node;
    }

    private void linger(Random random, Runnable undo) {
        lingering.add(CompletableFuture.runAsync(
                undo, CompletableFuture.delayedExecutor(random.nextInt(4, LONGEST_LINGER_SECONDS), TimeUnit.SECONDS)));
    }

    private void restart(Node node, Duration skew) {
        Duration took = node.awaitUp().terminate(skew);
        if (took.compareTo(Rig.LONGEST_SHUTDOWN) > 0) {
            testimony.violations.add("shutdown: a worker took " + took + " to end");
        }
        node.awaitUp();
    }

    /** The job takes another worker with it at its second attempt, whenever that comes. */
    private boolean halt(Node node) throws InterruptedException {
        LongSupplier halts = () -> rig.nodes().stream()
                .flatMap(any -> any.exits().stream())
                .filter(exit -> exit.code() == WorkerApplication.HALTED)
                .count();
        long before = halts.getAsLong();
        boolean sent = producers.send(orders.urgent(Station.POISON, 1, 0, Task.Fate.HALTS), node);
        for (int i = 0; sent && i < 150 && halts.getAsLong() == before; i++) {
            Thread.sleep(100);
        }
        return halts.getAsLong() > before;
    }

    private void endConnections(Random random) throws InterruptedException {
        for (int i = random.nextInt(5, 25); i > 0; i--) {
            rig.cluster().jdbc().queryForList("""
                SELECT pg_terminate_backend(pid) FROM (
                    SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND application_name <> 'suite'
                    ORDER BY ? AND state = 'idle', random() LIMIT 2) victim
                """, random.nextBoolean());
            Thread.sleep(random.nextInt(100));
        }
    }

    /** An explicit commit's, or that of whatever transaction ends next. */
    private boolean loseReplies(Random random) {
        return IntStream.range(0, 10)
                        .filter(n -> rig.any(random)
                                .network()
                                .loseEndOfTransactionWith(random.nextInt(3) == 0 ? "" : "COMMIT")
                                .thenApply(lost -> true)
                                .completeOnTimeout(false, 300, TimeUnit.MILLISECONDS)
                                .join())
                        .count()
                > 0;
    }

    private static void disturb(List<Node> nodes, Consumer<Proxy> disturbance, int millis) throws InterruptedException {
        nodes.forEach(node -> disturbance.accept(node.network()));
        Thread.sleep(millis);
        nodes.forEach(node -> node.network().mend());
    }
}
