package dev.rowcall.bench.harness;

import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Draws the rates of some turns over time, as an SVG line chart. */
public final class RateChart {

    public static final String FILE = "snapshot.svg";

    /** Told apart by colour-blind readers too. */
    private static final List<String> COLOURS =
            List.of("#0072b2", "#8c8c8c", "#d55e00", "#009e73", "#cc79a7", "#e69f00");

    private static final int LEFT = 70;
    private static final int RIGHT = 640;
    private static final int TOP = 70;
    private static final int BOTTOM = 380;

    private final Map<String, Drained> turns;
    private final double slice;
    private final Axis time;
    private final Axis rate;
    private final StringBuilder marks = new StringBuilder();

    private RateChart(Map<String, Drained> turns) {
        this.turns = turns;
        double longest =
                turns.values().stream().mapToDouble(Drained::seconds).max().orElseThrow();
        // Jobs start in batches, and shorter slices would show those in place of the trend.
        slice = Math.max(0.25, longest / 30);
        time = Axis.upTo(longest);
        rate = Axis.upTo(
                turns.values().stream().flatMapToDouble(this::rates).max().orElseThrow());
    }

    public static String draw(String title, Map<String, Drained> turns) {
        RateChart chart = new RateChart(turns);
        chart.axes();
        chart.lines();
        return """
                <svg xmlns="http://www.w3.org/2000/svg" width="880" height="440" viewBox="0 0 880 440" font-family="sans-serif" font-size="13">
                <title>%1$s</title>
                <rect width="880" height="440" fill="white"/>
                <text x="16" y="26" font-size="16" font-weight="bold">%1$s</text>
                %2$s</svg>
                """.formatted(title, chart.marks);
    }

    private void axes() {
        for (int i = 0; i <= rate.steps(); i++) {
            double y = y(i * rate.step());
            line(LEFT, RIGHT, y, i == 0 ? "#444" : "#e4e4e4", 1);
            text(LEFT - 8, y + 4, "end", rate.label(i));
        }
        for (int i = 0; i <= time.steps(); i++) {
            text(x(i * time.step()), BOTTOM + 20, "middle", time.label(i));
        }
        text(16, TOP - 18, "start", "jobs a second");
        text((LEFT + RIGHT) / 2.0, BOTTOM + 44, "middle", "seconds since the first job");
    }

    private void lines() {
        int place = 0;
        for (Map.Entry<String, Drained> entry : turns.entrySet()) {
            String colour = COLOURS.get(place % COLOURS.size());
            double[] rates = rates(entry.getValue()).toArray();
            marks.append("<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"".formatted(colour));
            for (int i = 0; i < rates.length; i++) {
                marks.append(
                        "%.1f,%.1f ".formatted(x((i + 0.5) * entry.getValue().seconds() / rates.length), y(rates[i])));
            }
            marks.append("\"/>\n");
            int y = TOP + 44 * place++;
            line(RIGHT + 20, RIGHT + 44, y, colour, 3);
            text(RIGHT + 52, y + 4, "start", entry.getKey());
            text(
                    RIGHT + 52,
                    y + 21,
                    "start",
                    "mean %,.0f".formatted(entry.getValue().rate()));
        }
    }

    /** The turn is cut into equal slices, because a last one that is only partly filled would look like a collapse. */
    private DoubleStream rates(Drained turn) {
        int slices = (int) Math.max(2, Math.round(turn.seconds() / slice));
        double each = turn.seconds() / slices;
        return IntStream.range(0, slices)
                .mapToDouble(i -> (turn.runsBy((i + 1) * each) - turn.runsBy(i * each)) / each);
    }

    private double x(double second) {
        return LEFT + (RIGHT - LEFT) * time.fraction(second);
    }

    private double y(double jobsPerSecond) {
        return BOTTOM - (BOTTOM - TOP) * rate.fraction(jobsPerSecond);
    }

    private void line(int from, int to, double y, String colour, int width) {
        marks.append("<line x1=\"%d\" x2=\"%d\" y1=\"%3$.1f\" y2=\"%3$.1f\" stroke=\"%4$s\" stroke-width=\"%5$d\"/>\n"
                .formatted(from, to, y, colour, width));
    }

    private void text(double x, double y, String anchor, String text) {
        marks.append("<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n".formatted(x, y, anchor, text));
    }

    /** From zero, in round steps. */
    private record Axis(double step, int steps) {

        static Axis upTo(double max) {
            double power = Math.pow(10, Math.floor(Math.log10(max)) - 1);
            double step = DoubleStream.of(2, 5, 10, 20)
                    .map(factor -> factor * power)
                    .filter(candidate -> max / candidate <= 8)
                    .findFirst()
                    .orElseThrow();
            return new Axis(step, (int) Math.ceil(max / step));
        }

        double fraction(double value) {
            return value / (step * steps);
        }

        String label(int tick) {
            return (step < 1 ? "%.2f" : "%,.0f").formatted(tick * step);
        }
    }
}
