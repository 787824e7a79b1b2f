package dev.rowcall.internal.runtime;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Makes this process's background loops, and knows which of them have lost their pulse. */
public final class BackgroundThreads {

    private final Set<BackgroundThread> running = ConcurrentHashMap.newKeySet();
    private final FailureLog failureLog = new FailureLog();

    /** Starts a loop that does not keep the JVM alive. */
    public BackgroundThread start(String name) {
        return start(name, true);
    }

    /** Starts a loop that keeps the JVM alive until it is stopped. */
    public BackgroundThread startForeground(String name) {
        return start(name, false);
    }

    /** The names of the loops that have been in one step for longer than this, or have no thread any more. */
    public List<String> stuck(Duration patience) {
        return running.stream()
                .filter(loop -> loop.isStuck(patience))
                .map(BackgroundThread::name)
                .sorted()
                .toList();
    }

    public FailureLog failureLog() {
        return failureLog;
    }

    private BackgroundThread start(String name, boolean daemon) {
        BackgroundThread loop = new BackgroundThread("rowcall-" + name, daemon, failureLog, running::remove);
        running.add(loop);
        return loop;
    }
}
