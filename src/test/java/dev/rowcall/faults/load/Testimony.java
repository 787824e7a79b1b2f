package dev.rowcall.faults.load;

import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.worker.Order;
import dev.rowcall.faults.worker.Station;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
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

    public final Queue<Isolation> isolations = new ConcurrentLinkedQueue<>();
    public final Queue<Purge> purges = new ConcurrentLinkedQueue<>();

    /** Those that were confirmed. */
    public final Queue<Pause> pauses = new ConcurrentLinkedQueue<>();

    /** The bodies of the SQS messages whose sending was confirmed. */
    public final Set<String> messages = ConcurrentHashMap.newKeySet();

    public final Queue<Delivery> deliveries = new ConcurrentLinkedQueue<>();

    /** When the last fault had been undone. */
    public volatile long calmAt;

    /**
     * One item of an order, between the call and its answer.
     *
     * @param previous the serial of the item before it, or 0
     * @param confirmedAt {@link Journal.Run#NEVER} unless the answer was that it had committed
     */
    public record Sent(Order.Item item, long previous, boolean rollsBack, long began, long confirmedAt) {}

    /** A time in which a fault may have kept a worker's heartbeats from the database. */
    public record Isolation(Node node, long began, long ended) {}

    /** A purge of the queue {@code scratch}. Without an answer, {@code ended} is the latest that it can have taken effect. */
    public record Purge(List<String> states, long began, long ended) {}

    /** A pause, between its call and its answer. */
    public record Pause(Station station, long began, long confirmedAt) {}

    /**
     * One SQS message in the answer to one receive, and what its consumer did then.
     *
     * @param body its group or {@code -}, a space, and its number, which counts up from 1 within a group
     * @param count its {@code ApproximateReceiveCount}
     * @param heldUntil until when its visibility timeout certainly lasted
     * @param deleteBegan {@link Journal.Run#NEVER} unless the consumer asked to delete it, and so {@code deletedAt} unless that was confirmed
     */
    public record Delivery(
            String body,
            String messageId,
            int count,
            long askedAt,
            long receivedAt,
            long heldUntil,
            long deleteBegan,
            long deletedAt) {}

    /** One fault. */
    public record Span(Fault fault, long began, long ended) {}
}
