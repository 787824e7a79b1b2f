package dev.rowcall.faults.load;

import dev.rowcall.faults.worker.Order;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What the producers, the operator and the nemesis did and were told. Times are the machine's monotonic clock's. */
public final class Testimony {
    public final Map<Long, Sent> sentBySerial = new ConcurrentHashMap<>();
    /** The answers of the orders whose commits were confirmed. */
    public final Queue<Order.Made> confirmed = new ConcurrentLinkedQueue<>();
    /** The jobs that the operator may have cancelled, and whether that was confirmed. */
    public final Map<Long, Boolean> cancels = new ConcurrentHashMap<>();
    /** How often the operator asked to retry each job. */
    public final Map<Long, Integer> retries = new ConcurrentHashMap<>();

    public final Queue<Span> faults = new ConcurrentLinkedQueue<>();
    /** What went wrong before the eyes of the load, each starting with the name of a rule. */
    public final Queue<String> violations = new ConcurrentLinkedQueue<>();

    public volatile boolean purged;
    /** When the last fault had been undone. */
    public volatile long calmAt;

    /**
     * One item of an order, between the call and its answer.
     *
     * @param previous the serial of the item before it, or 0
     * @param confirmedAt {@link Journal.Run#NEVER} unless the answer was that it had committed
     */
    public record Sent(Order.Item item, long previous, boolean rollsBack, long began, long confirmedAt) {}

    /** One fault. */
    public record Span(Fault fault, long began, long ended) {}
}
