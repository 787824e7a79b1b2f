package dev.rowcall.bench.contender;

import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** Which jobs this process has started in this turn. It takes no lock, which would slow the fastest contender most. */
public final class Tally {

    private static final int MAX_JOBS = 1 << 22;

    private static volatile Tally current = new Tally();

    private final AtomicLongArray seen = new AtomicLongArray(MAX_JOBS / Long.SIZE);
    private final LongAdder runs = new LongAdder();
    private final AtomicLong firstAt = new AtomicLong();
    private final Queue<Long> lateness = new ConcurrentLinkedQueue<>();

    private Tally() {}

    /** Every handler calls this first. */
    public static void started(Payload job) {
        Tally tally = current;
        if (job.due() != 0) {
            tally.lateness.add(Payload.now() - job.due());
        }
        if (tally.firstAt.get() == 0) {
            tally.firstAt.compareAndSet(0, Payload.now());
        }
        tally.seen.accumulateAndGet(job.n() / Long.SIZE, 1L << job.n(), (bits, bit) -> bits | bit);
        tally.runs.increment();
    }

    static long runs() {
        return current.runs.sum();
    }

    /** Sums up the turn and begins the next. */
    static Summary end() {
        Tally tally = current;
        current = new Tally();
        long[] words = IntStream.range(0, tally.seen.length())
                .mapToLong(tally.seen::get)
                .toArray();
        return new Summary(
                tally.runs.sum(),
                BitSet.valueOf(words).toByteArray(),
                tally.firstAt.get(),
                List.copyOf(tally.lateness));
    }

    /**
     * Times are in microseconds.
     *
     * @param seen one bit for each job's number
     * @param firstAt when the first job started, or 0
     * @param lateness from due time to start, for the jobs that have one
     */
    public record Summary(long runs, byte[] seen, long firstAt, List<Long> lateness) {}
}
