package dev.rowcall.internal.queue;

import dev.rowcall.QueueStats;
import dev.rowcall.Queues;
import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.Depths;
import dev.rowcall.internal.store.History;
import dev.rowcall.internal.store.QueueRows;
import dev.rowcall.internal.wakeup.Signal;
import dev.rowcall.internal.wakeup.Signals;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;

/** {@link Queues} on Rowcall's own connections. */
public final class DatabaseQueues implements Queues {

    private final QueueRows rows;
    private final Depths depths;
    private final History history;
    private final Signals signals;
    private final StoredSettings settings;

    public DatabaseQueues(Core core) {
        this.rows = new QueueRows(core.pool());
        this.depths = new Depths(core.pool());
        this.history = new History(core.pool());
        this.signals = core.signals();
        this.settings = core.settings();
    }

    @Override
    public List<QueueStats> stats() {
        return depths.count(rows.all());
    }

    /** The depths and stored settings of the queues whose names pass the test. Only those are counted. */
    public List<Described> describe(Predicate<String> names) {
        List<QueueRows.QueueRow> chosen =
                rows.all().stream().filter(row -> names.test(row.name())).toList();
        Iterator<QueueStats> stats = depths.count(chosen).iterator();
        return chosen.stream()
                .map(row -> new Described(stats.next(), settings.of(row)))
                .toList();
    }

    @Override
    public void pause(String queue) {
        rows.setPaused(InputRules.queue(queue), true);
    }

    @Override
    public void resume(String queue) {
        rows.setPaused(InputRules.queue(queue), false);
        signals.send(new Signal(Signal.Kind.READY, queue, 0));
        signals.send(new Signal(Signal.Kind.SCHEDULED, queue, 0));
    }

    @Override
    public long retryFailed(String queue) {
        return history.retryFailed(
                InputRules.queue(queue), since -> signals.send(new Signal(Signal.Kind.READY, queue, since)));
    }

    /** A queue as it stands. */
    public record Described(QueueStats stats, QueueSettings settings) {}
}
