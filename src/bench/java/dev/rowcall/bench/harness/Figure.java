package dev.rowcall.bench.harness;

import java.util.List;

/**
 * One quantity, as measured in each turn of one entrant.
 *
 * @param values in ascending order
 */
public record Figure(String unit, List<Double> values) {

    double median() {
        return (values.get((values.size() - 1) / 2) + values.get(values.size() / 2)) / 2;
    }

    double lowest() {
        return values.get(0);
    }

    double highest() {
        return values.get(values.size() - 1);
    }

    String spread() {
        return values.size() == 1 ? "" : number(lowest()) + " to " + number(highest());
    }

    static String number(double value) {
        return (Math.abs(value) < 100 ? "%.2f" : "%,.0f").formatted(value);
    }

    @Override
    public String toString() {
        return number(median()) + " " + unit + (values.size() == 1 ? "" : " (" + spread() + ")");
    }
}
