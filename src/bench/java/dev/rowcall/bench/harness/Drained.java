package dev.rowcall.bench.harness;

import dev.rowcall.bench.contender.Tally;
import java.util.BitSet;
import java.util.List;

/**
 * What a contender got done in a turn. Times are in microseconds.
 *
 * @param finished the jobs whose completion was in the database at the end
 * @param startedAt when the first handler started, so that nobody is charged for its start-up or first poll
 * @param lateness from due time to start, in ascending order, for the jobs that have one
 */
public record Drained(
        int jobs, long finished, long startedAt, long endedAt, List<Sample> samples, List<Long> lateness) {

    /** Fails unless every finished job ran, and none twice: nothing crashes in a turn. */
    static Drained checked(
            Contender contender,
            int jobs,
            long finished,
            long endedAt,
            List<Sample> samples,
            List<Tally.Summary> tallies) {
        BitSet seen = new BitSet();
        tallies.forEach(tally -> seen.or(BitSet.valueOf(tally.seen())));
        int distinct = seen.get(1, jobs + 1).cardinality();
        long runs = tallies.stream().mapToLong(Tally.Summary::runs).sum();
        Checks.that(finished > 0, "%s finished none of %d jobs", contender, jobs);
        Checks.that(distinct >= finished, "%s finished %d jobs, but ran only %d", contender, finished, distinct);
        Checks.that(runs == distinct, "%s made %d handler calls for %d jobs", contender, runs, distinct);
        long startedAt = tallies.stream()
                .mapToLong(Tally.Summary::firstAt)
                .filter(at -> at != 0)
                .min()
                .orElseThrow();
        List<Long> lateness = tallies.stream()
                .flatMap(tally -> tally.lateness().stream())
                .sorted()
                .toList();
        return new Drained(jobs, finished, startedAt, endedAt, samples, lateness);
    }

    public double seconds() {
        return (endedAt - startedAt) / 1e6;
    }

    public double rate() {
        return finished / seconds();
    }

    /** A percentile of the lateness by nearest rank, in milliseconds. */
    public double late(int percentile) {
        return lateness.get(Math.max(0, (int) Math.ceil(lateness.size() * percentile / 100.0) - 1)) / 1e3;
    }

    /** How many jobs had started by this second of the turn. */
    long runsBy(double second) {
        return samples.stream()
                .filter(sample -> sample.at() <= startedAt + second * 1e6)
                .mapToLong(Sample::runs)
                .max()
                .orElse(0);
    }

    @Override
    public String toString() {
        return lateness.isEmpty()
                ? "%,d of %,d jobs in %.1f s, %,.0f a second".formatted(finished, jobs, seconds(), rate())
                : "%,d jobs, p50 %.2f ms, p99 %.2f ms".formatted(finished, late(50), late(99));
    }

    record Sample(long at, long runs) {}
}
