package dev.rowcall.internal.wakeup;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Makes this process's background loops, and knows which of them have lost their pulse. */
public final class Loops {

    private final Set<Loop> running = ConcurrentHashMap.newKeySet();
    private final FailureLog failureLog = new FailureLog();

    /** Starts a loop that does not keep the JVM alive. */
    public Loop start(String name) {
        return start(name, true);
    }

    /** Starts a loop that keeps the JVM alive until it is stopped. */
    public Loop startForeground(String name) {
        return start(name, false);
    }

    /** The names of the loops that have been in one step for longer than this, or have no thread any more. */
    public List<String> stuck(Duration patience) {
        return running.stream()
                .filter(loop -> loop.isStuck(patience))
                .map(Loop::name)
                .sorted()
                .toList();
    }

    public FailureLog failureLog() {
        return failureLog;
    }

    private Loop start(String name, boolean daemon) {
        Loop loop = new Loop("rowcall-" + name, daemon, failureLog, running::remove);
        running.add(loop);
        return loop;
    }
}
