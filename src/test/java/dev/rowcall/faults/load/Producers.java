package dev.rowcall.faults.load;

import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.Order;
import dev.rowcall.fixture.Http;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import tools.jackson.databind.json.JsonMapper;

/** Has the workers commit and roll back orders at a steady rate, and holds back while the backlog is deep. */
final class Producers {
    private static final int DEEPEST_BACKLOG = 8000;

    /** The connection's trouble, or a parent that has been purged. */
    private static final String FAIR_REFUSAL =
            "(?s)(?!.*(deadlock|violates|BadSqlGrammar))(org\\.springframework\\..*|\\S+ValidationException: \\S*after names job.*)";

    private final AtomicLong committed = new AtomicLong();
    private final AtomicLong nextAt = new AtomicLong(System.nanoTime());
    private final Rig rig;
    private final Testimony testimony;
    private final Orders orders;
    private final long nanosPerJob;
    private volatile long backlog;
    private volatile long shallowAt = System.nanoTime();

    Producers(Rig rig, Testimony testimony, Orders orders, int jobsPerSecond) {
        this.rig = rig;
        this.testimony = testimony;
        this.orders = orders;
        this.nanosPerJob = TimeUnit.SECONDS.toNanos(1) / jobsPerSecond;
    }

    long committed() {
        return committed.get();
    }

    void backlogIs(long jobs) {
        backlog = jobs;
        shallowAt = jobs > DEEPEST_BACKLOG ? shallowAt : System.nanoTime();
    }

    /** No fault keeps the backlog deep for this long, so jobs are stuck. */
    boolean haveGivenUp() {
        if (System.nanoTime() - shallowAt > TimeUnit.MINUTES.toNanos(4)) {
            testimony.violations.add("stranded: the backlog has been deep for four minutes");
            return true;
        }
        return false;
    }

    void step(Random random) throws InterruptedException {
        if (backlog > DEEPEST_BACKLOG) {
            Thread.sleep(100);
            return;
        }
        Order order = orders.next(random);
        long now = System.nanoTime();
        // A worker that has to share two cores with the full rate takes a minute to start.
        long nanos = order.items().size() * nanosPerJob * (rig.nodes().stream().allMatch(Node::wasLastSeenUp) ? 1 : 3);
        // Up to a second that was lost is made up for.
        long due = nextAt.updateAndGet(at -> Math.max(at, now - TimeUnit.SECONDS.toNanos(1)) + nanos);
        // The order goes first, or its deadlines would pass during the pause.
        send(order, rig.any(random));
        TimeUnit.NANOSECONDS.sleep(due - System.nanoTime());
    }

    void beginFlow(Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(1200));
        requireFair(rig.any(random).call("POST", "/flows", orders.flow(random)));
    }

    /** Says whether its commit was confirmed. */
    boolean send(Order order, Node node) {
        long began = System.nanoTime();
        Http.Answer answer = node.call("POST", "/orders", order);
        boolean confirmed = answer.status() == 200 && !order.rollsBack();
        long confirmedAt = confirmed ? System.nanoTime() : Journal.Run.NEVER;
        requireFair(answer);
        long previous = 0;
        for (Order.Item item : order.items()) {
            testimony.sentBySerial.put(
                    item.task().serial(), new Testimony.Sent(item, previous, order.rollsBack(), began, confirmedAt));
            previous = item.task().serial();
        }
        if (confirmed) {
            for (Order.Made made : JsonMapper.shared().readValue(answer.body(), Order.Made[].class)) {
                testimony.confirmed.add(made);
                if (made.created()) {
                    orders.committed(testimony.sentBySerial.get(made.serial()).item(), made.id());
                    committed.incrementAndGet();
                }
            }
        }
        return confirmed;
    }

    private void requireFair(Http.Answer answer) {
        if (answer.status() == 400 || (answer.status() == 500 && !answer.body().matches(FAIR_REFUSAL))) {
            testimony.violations.add("answer: an order got " + answer.body());
        }
    }
}
