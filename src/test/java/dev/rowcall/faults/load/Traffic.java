package dev.rowcall.faults.load;

import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Order;
import dev.rowcall.faults.worker.Station;
import dev.rowcall.faults.worker.Task;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.springframework.util.function.ThrowingSupplier;

/**
 * Keeps a backlog of groups, parents with children, and jobs of limited queues, all of which succeed. It expects every
 * enqueue to succeed too, so a node must be taken out with {@link #sendTo} before it stops.
 */
public final class Traffic implements AutoCloseable {

    public static final List<Station> STATIONS =
            List.of(Station.ACCOUNTS, Station.PAYMENTS, Station.MAILS, Station.PARTNER, Station.METERED);

    private static final int BACKLOG = 120;
    private static final int GROUPS = 4;

    private final Rig rig;
    private final List<Sent> sent = new CopyOnWriteArrayList<>();
    private final List<Sequence> inGroups = new CopyOnWriteArrayList<>();
    private final List<Sequence> parentsAndChildren = new CopyOnWriteArrayList<>();
    private final Map<String, Long> lastOfGroup = new HashMap<>();
    private final ScheduledExecutorService producer = Executors.newSingleThreadScheduledExecutor();
    private final Future<?> producing;
    private List<Node> nodes = List.of();
    private int rounds;

    public Traffic(Rig rig) {
        this.rig = rig;
        producing = producer.scheduleWithFixedDelay(this::refill, 0, 150, TimeUnit.MILLISECONDS);
    }

    /** From now on these nodes take turns at enqueueing. With none, the traffic pauses. */
    public synchronized void sendTo(Node... nodes) {
        this.nodes = List.of(nodes);
    }

    /** Throws what an enqueue has thrown, if any has. */
    public void check() {
        if (producing.isDone()) {
            ThrowingSupplier.of(producing::get).get();
        }
    }

    public List<Sent> sent() {
        return List.copyOf(sent);
    }

    /** Each job of a group with the one after it. */
    public List<Sequence> inGroups() {
        return List.copyOf(inGroups);
    }

    public List<Sequence> parentsAndChildren() {
        return List.copyOf(parentsAndChildren);
    }

    /** Adds a job to the end of a group. */
    public synchronized long enqueueInGroup(Node node, String group, Task.Fate fate) {
        long id = enqueue(node, List.of(item(Station.ACCOUNTS, 20, fate, Map.of("group", group), false)))
                .get(0);
        Long before = lastOfGroup.put(group, id);
        if (before != null) {
            inGroups.add(new Sequence(before, id));
        }
        return id;
    }

    @Override
    public void close() {
        producer.shutdownNow();
    }

    private synchronized void refill() {
        if (nodes.isEmpty() || backlog() >= BACKLOG) {
            return;
        }
        Node node = nodes.get(rounds++ % nodes.size());
        // Two at once, so that the second is there while the first runs.
        for (int n = 0; n < 2; n++) {
            enqueueInGroup(node, "g" + rounds / 2 % GROUPS, Task.Fate.SUCCEEDS);
        }
        List<Order.Item> items = new ArrayList<>(List.of(
                item(Station.PAYMENTS, 50, Task.Fate.SUCCEEDS, Map.of(), false),
                item(Station.MAILS, 0, Task.Fate.SUCCEEDS, Map.of(), true)));
        for (int n = 0; n < 2 * Station.CAP; n++) {
            items.add(item(Station.PARTNER, 80, Task.Fate.SUCCEEDS, Map.of(), false));
        }
        for (int n = 0; n < Station.PER_SECOND / 3; n++) {
            items.add(item(Station.METERED, 0, Task.Fate.SUCCEEDS, Map.of(), false));
        }
        List<Long> ids = enqueue(node, items);
        parentsAndChildren.add(new Sequence(ids.get(0), ids.get(1)));
    }

    private long backlog() {
        String[] queues = STATIONS.stream().map(Station::queue).toArray(String[]::new);
        return rig.cluster()
                .number("SELECT count(*) FROM rowcall.jobs WHERE finished_at IS NULL AND queue = ANY (?)", (Object)
                        queues);
    }

    private static Order.Item item(
            Station station, int millis, Task.Fate fate, Map<String, String> options, boolean afterPrevious) {
        return new Order.Item(station.queue(), new Task(0, millis, fate), 0, 4, options, List.of(), afterPrevious);
    }

    private List<Long> enqueue(Node node, List<Order.Item> items) {
        List<Long> ids = node.call("POST", "/orders", new Order(items, 0, false))
                .is(200)
                .json()
                .valueStream()
                .map(made -> made.get("id").longValue())
                .toList();
        for (int n = 0; n < items.size(); n++) {
            sent.add(new Sent(ids.get(n), Station.of(items.get(n).destination())));
        }
        return ids;
    }

    /** A job whose enqueue has committed. */
    public record Sent(long id, Station station) {}

    /** Two jobs of which the second may start only when the first has ended. */
    public record Sequence(long first, long second) {}
}
