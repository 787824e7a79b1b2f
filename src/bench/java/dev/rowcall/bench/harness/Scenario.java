package dev.rowcall.bench.harness;

import java.util.List;

/** One workload, and the targets that are judged on it. */
public interface Scenario {

    /** What {@code -Dbench} calls it. */
    String name();

    /** It is skipped if none of them takes part in the run. */
    default List<Contender> contenders() {
        return List.of(Contender.ROWCALL);
    }

    void run(Bench bench) throws Exception;
}
