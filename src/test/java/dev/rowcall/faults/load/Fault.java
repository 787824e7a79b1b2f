package dev.rowcall.faults.load;

import java.util.EnumSet;
import java.util.List;

/** The kinds of fault. {@link Nemesis} inflicts them. */
public enum Fault {
    KILL,
    ROLLING_RESTART,
    FREEZE,
    HALT,
    CLOCK_SKEW,
    ENDED_CONNECTIONS,
    CRASH,
    FAILOVER,
    HELD_SNAPSHOT,
    EXHAUSTED_POOL,
    CUT,
    DELAY,
    SILENCE,
    LOST_COMMIT_REPLY,
    /** It is never undone. */
    PGBOUNCER;

    public static final List<Fault> OF_WORKERS = List.copyOf(EnumSet.range(KILL, CLOCK_SKEW));
    public static final List<Fault> OF_DATABASE = List.copyOf(EnumSet.range(ENDED_CONNECTIONS, EXHAUSTED_POOL));
    public static final List<Fault> OF_NETWORK = List.copyOf(EnumSet.range(CUT, LOST_COMMIT_REPLY));
}
