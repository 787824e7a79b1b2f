package dev.rowcall.bench.harness;

/** A failed check fails its scenario and the build. A missed target does neither. */
public final class Checks {

    private Checks() {}

    public static void that(boolean holds, String fault, Object... values) {
        if (!holds) {
            throw new IllegalStateException(fault.formatted(values));
        }
    }
}
