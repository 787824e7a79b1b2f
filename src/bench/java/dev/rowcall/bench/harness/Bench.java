package dev.rowcall.bench.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.util.FileSystemUtils;

/** One run of the benchmark, and what it offers a scenario. */
public final class Bench implements AutoCloseable {

    /** A JVM is warm when its compilers work for less than this share of a turn. */
    private static final double WARM = 0.05;

    private static final int MOST_WARM_UPS = 12;

    private final Options options;
    private final List<Contender> present;
    private final Children children;
    private final Postgres postgres;
    private final Report report;
    private final Set<List<Object>> warmed = new HashSet<>();
    private final Map<Contender, String> tuned = new HashMap<>();
    private Turn lastTurn;
    private boolean isWarmingUp;

    public Bench(Options options) throws IOException, InterruptedException {
        this.options = options;
        // An earlier run's files would pass for this one's.
        for (String stale : List.of("logs", Report.FILE, RateChart.FILE)) {
            FileSystemUtils.deleteRecursively(output(stale));
        }
        Files.createDirectories(output("logs"));
        Graphile graphile = new Graphile(options);
        present = new ArrayList<>(options.contenders());
        Optional<String> node = present.contains(Contender.GRAPHILE) ? graphile.install() : Optional.empty();
        if (node.isEmpty()) {
            present.remove(Contender.GRAPHILE);
        }
        children = new Children(options, graphile);
        Runtime.getRuntime().addShutdownHook(new Thread(children::stopAll));
        postgres = new Postgres(options.output());
        report = new Report(Conditions.describe(options, postgres, node));
    }

    /** Says whether the scenario's checks held. */
    public boolean run(Scenario scenario) throws IOException {
        if (present(scenario.contenders()).isEmpty()) {
            return true;
        }
        report.begin(scenario.name());
        tuned.clear();
        isWarmingUp = false;
        try {
            scenario.run(this);
            return true;
        } catch (Exception e) {
            e.printStackTrace();
            report.failed(NestedExceptionUtils.getMostSpecificCause(e).toString());
            // One of them may be stuck or still at work, and would spoil the scenarios to come.
            children.stopAll();
            warmed.clear();
            return false;
        } finally {
            report.end();
            // So that a run that is stopped leaves what it has.
            report.write(output(Report.FILE));
        }
    }

    public boolean isTiny() {
        return options.tiny();
    }

    public int size(int full, int tiny) {
        return options.tiny() ? tiny : full;
    }

    /** Those of them that take part in this run. */
    public List<Contender> present(List<Contender> contenders) {
        return contenders.stream().filter(present::contains).toList();
    }

    /** Warms the entrants up, and then lets them take turns. */
    public <E, R> Map<E, List<R>> inTurns(String workload, List<E> entrants, Trial<E, R> trial) throws Exception {
        warmUp(workload, entrants, trial);
        return rounds(entrants, trial);
    }

    /** Lets the entrants take turns, and returns the results of each. */
    public <E, R> Map<E, List<R>> rounds(List<E> entrants, Trial<E, R> trial) throws Exception {
        Map<E, List<R>> results = new LinkedHashMap<>();
        entrants.forEach(entrant -> results.put(entrant, new ArrayList<>()));
        List<E> order = new ArrayList<>(entrants);
        for (int round = 1; round <= options.rounds(); round++) {
            for (E entrant : order) {
                results.get(entrant).add(turn("round " + round, entrant, trial));
            }
            // Or each would always inherit the disk's and the cache's state from the same other.
            Collections.reverse(order);
        }
        return results;
    }

    /**
     * Gives each entrant unmeasured turns until its JVMs have stopped compiling, unless an earlier scenario has warmed it
     * up for a workload of this name.
     */
    public <E> void warmUp(String workload, List<E> entrants, Trial<E, ?> trial) throws Exception {
        List<E> cold = new ArrayList<>(options.tiny() ? List.of() : entrants);
        cold.removeIf(entrant -> !warmed.add(List.of(workload, entrant)));
        isWarmingUp = true;
        // They take turns, because entrants that share a JVM make it discard each other's compiled code.
        for (int round = 0; round < MOST_WARM_UPS; round++) {
            for (E entrant : List.copyOf(cold)) {
                turn("warm-up", entrant, trial);
                if (lastTurn.compilingShare() <= WARM) {
                    cold.remove(entrant);
                }
            }
        }
        isWarmingUp = false;
    }

    /** Tries each peer with each of its settings. It keeps the one with the highest score for the rest of the scenario. */
    public <R> void tune(List<Contender> contenders, Trial<Contender, R> trial, ToDoubleFunction<R> score)
            throws Exception {
        for (Contender peer : contenders) {
            Map<String, Double> scores = new HashMap<>();
            for (String settings : options.tiny() ? List.<String>of() : peer.settings) {
                tuned.put(peer, settings);
                scores.put(settings, score.applyAsDouble(turn(settings, peer, trial)));
            }
            scores.entrySet().stream().max(Map.Entry.comparingByValue()).ifPresent(best -> {
                tuned.put(peer, best.getKey());
                report.tuned(peer, best.getKey());
            });
        }
    }

    /** Runs one trial, and prints its result. */
    public <E, R> R turn(String label, E entrant, Trial<E, R> trial) throws Exception {
        long start = System.nanoTime();
        R result = trial.run(entrant);
        System.out.printf(
                "  %-8s %s: %s  [%.1f s, JIT %.0f%%]%n",
                label, entrant, result, (System.nanoTime() - start) / 1e9, 100 * lastTurn.compilingShare());
        return result;
    }

    /** Gives the contender a fresh database. */
    public Turn begin(Contender contender) {
        String first = contender.settings.isEmpty() ? "" : contender.settings.get(0);
        lastTurn = new Turn(contender, tuned.getOrDefault(contender, first), isWarmingUp, postgres, children);
        return lastTurn;
    }

    public Report report() {
        return report;
    }

    public Path output(String name) {
        return options.output().resolve(name);
    }

    @Override
    public void close() throws IOException {
        try (postgres) {
            children.stopAll();
            System.out.println("\n" + report.text() + "\nWritten to " + output(Report.FILE));
        }
    }

    /** One turn of an entrant: a contender, or one way of running Rowcall. */
    public interface Trial<E, R> {
        R run(E entrant) throws Exception;
    }
}
