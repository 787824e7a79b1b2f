package dev.rowcall.internal.upkeep;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.StoredSettings;
import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.store.History;
import dev.rowcall.internal.wakeup.Alarm;
import dev.rowcall.internal.wakeup.Loop;
import dev.rowcall.internal.wakeup.TimeBudget;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Deletes finished jobs that have been kept long enough. */
final class Retention {

    private static final Duration PERIOD = Duration.ofSeconds(10);

    /** Leaves the connection to counts and settings between the steps of a long round. */
    private static final Duration GAP = Duration.ofMillis(10);

    private final StoredSettings settings;
    private final History history;
    private final Loop loop;
    private final Alarm steps;
    private final TimeBudget fromTheTop = new TimeBudget();

    /** How far each shelf has been pruned. Under an old snapshot, a step from the top would walk all it has deleted. */
    private final Map<History.Shelf, Long> reached = new HashMap<>();

    private final Map<History.Shelf, Duration> keeps = new HashMap<>();

    Retention(Core core, Loop loop) {
        this.settings = core.settings();
        this.history = new History(core.pool());
        this.loop = loop;
        this.steps = loop.alarm(GAP, this::step);
    }

    void start() {
        loop.every(PERIOD, this::round);
    }

    private void round() {
        keeps.clear();
        settings.all().forEach((queue, kept) -> {
            keeps.put(new History.Shelf(queue, "succeeded"), kept.keepSucceeded());
            keeps.put(new History.Shelf(queue, "cancelled"), kept.keepSucceeded());
            keeps.put(new History.Shelf(queue, "failed"), kept.keepFailed());
        });
        keeps.values().removeIf(Durations.UNLIMITED::equals);
        reached.keySet().retainAll(keeps.keySet());
        if (!fromTheTop.runIfAllowed(this::stepFromTheTop)) {
            step();
        }
    }

    /** Finds the rows that were locked or uncommitted when a step passed them. */
    private void stepFromTheTop() {
        step(Map.of());
    }

    private void step() {
        step(reached);
    }

    private void step(Map<History.Shelf, Long> from) {
        List<History.Cutoff> cutoffs = keeps.entrySet().stream()
                .map(keep -> new History.Cutoff(keep.getKey(), keep.getValue(), from.getOrDefault(keep.getKey(), 0L)))
                .toList();
        for (History.Pruned pruned :
                cutoffs.isEmpty() ? List.<History.Pruned>of() : history.prune(cutoffs, null, false)) {
            reached.put(pruned.shelf(), pruned.reached());
            if (pruned.full()) {
                steps.ring();
            }
        }
    }
}
