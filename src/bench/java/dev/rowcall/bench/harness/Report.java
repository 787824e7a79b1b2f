package dev.rowcall.bench.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoublePredicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Collects figures, judges targets on their medians, and writes both as Markdown. A null figure was not run. */
public final class Report {

    static final String FILE = "results.md";

    private final List<String> conditions;
    private final List<List<String>> targets = table("scenario", "target", "measured", "against", "ratio", "verdict");
    private final List<List<String>> figures =
            table("scenario", "entrant", "median", "unit", "spread", "turns", "jobs");
    private final List<String> times = new ArrayList<>();
    private String scenario;
    private long beganAt;

    Report(List<String> conditions) {
        this.conditions = new ArrayList<>(conditions);
        conditions.forEach(System.out::println);
    }

    /** Records one quantity of each entrant's turns. */
    public <E, R> Map<E, Figure> figures(Map<E, List<R>> turns, String unit, ToDoubleFunction<R> quantity) {
        Map<E, Figure> recorded = new HashMap<>();
        turns.forEach((entrant, results) -> recorded.put(entrant, figure(entrant, results, unit, quantity)));
        return recorded;
    }

    public <R> Figure figure(Object entrant, List<R> turns, String unit, ToDoubleFunction<R> quantity) {
        Figure figure = new Figure(
                unit, turns.stream().mapToDouble(quantity).sorted().boxed().toList());
        figures.add(List.of(
                scenario,
                entrant.toString(),
                Figure.number(figure.median()),
                unit,
                figure.spread(),
                String.valueOf(turns.size()),
                turns.get(0) instanceof Drained first ? jobs(first) : ""));
        return figure;
    }

    /** Judges the ratio of two medians. */
    public void ratio(String target, Figure measured, Figure against, DoublePredicate isMet) {
        if (measured == null || against == null) {
            target(target, measured, against, "", "not run");
        } else {
            double ratio = measured.median() / against.median();
            String verdict =
                    verdict(isMet, ratio, measured.lowest() / against.highest(), measured.highest() / against.lowest());
            target(target, measured, against, "%.2f×".formatted(ratio), verdict);
        }
    }

    /** Gives the ratio of two medians, for which there is no target. */
    public void compare(String what, Figure measured, Figure against) {
        target(what, measured, against, "%.3f×".formatted(measured.median() / against.median()), "");
    }

    /** Judges one median. */
    public void value(String target, Figure measured, DoublePredicate isMet) {
        target(target, measured, null, "", verdict(isMet, measured.median(), measured.lowest(), measured.highest()));
    }

    void begin(String name) {
        scenario = name;
        beganAt = System.nanoTime();
        System.out.println("\n" + name);
    }

    void tuned(Contender peer, String settings) {
        conditions.add("In `%s`, %s did best with `%s`".formatted(scenario, peer, settings));
    }

    void failed(String reason) {
        target(reason.replaceAll("[\\s|]+", " "), null, null, "", "**failed**");
    }

    void end() {
        times.add("%s %.0f s".formatted(scenario, (System.nanoTime() - beganAt) / 1e9));
    }

    void write(Path file) throws IOException {
        Files.writeString(file, text());
    }

    String text() {
        return """
                # Benchmark results

                %s

                ## Targets

                Medians, with the lowest and the highest turn in brackets.

                %s
                ## All figures

                %s
                Time taken: %s.
                """.formatted(
                        conditions.stream().map(line -> "- " + line).collect(Collectors.joining("\n")),
                        markdown(targets),
                        markdown(figures),
                        String.join(", ", times));
    }

    private void target(String target, Figure measured, Figure against, String ratio, String verdict) {
        targets.add(List.of(
                scenario,
                target,
                measured == null ? "" : measured.toString(),
                against == null ? "" : against.toString(),
                ratio,
                verdict));
    }

    /** The verdict is within the noise if the best and the worst turns would give different ones. */
    private static String verdict(DoublePredicate isMet, double median, double lowest, double highest) {
        return (isMet.test(median) ? "met" : "**missed**")
                + (isMet.test(lowest) == isMet.test(highest) ? "" : ", within the noise");
    }

    private static String jobs(Drained turn) {
        return turn.finished() == turn.jobs()
                ? "%,d".formatted(turn.jobs())
                : "%,d of %,d, stopped after %.0f s".formatted(turn.finished(), turn.jobs(), turn.seconds());
    }

    private static List<List<String>> table(String... heads) {
        return new ArrayList<>(List.of(
                List.of(heads), List.of(heads).stream().map(head -> "---").toList()));
    }

    /** Padded, so that it reads in a terminal too. */
    private static String markdown(List<List<String>> rows) {
        String format = IntStream.range(0, rows.get(0).size())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow())
                .mapToObj(width -> "%-" + width + "s")
                .collect(Collectors.joining(" | ", "| ", " |\n"));
        return rows.stream().map(row -> format.formatted(row.toArray())).collect(Collectors.joining());
    }
}
