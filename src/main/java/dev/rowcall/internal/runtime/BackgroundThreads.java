package dev.rowcall.internal.runtime;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Starts this process's background threads, and tells the liveness indicator which of them are stuck. */
public final class BackgroundThreads {

    private final Set<BackgroundThread> running = ConcurrentHashMap.newKeySet();
    private final FailureLog failureLog;

    public BackgroundThreads(FailureLog failureLog) {
        this.failureLog = failureLog;
    }

    /** Starts a daemon thread. When it is closed, its current task gets {@code stopTimeout} to finish. */
    public BackgroundThread start(String name, Duration stopTimeout) {
        return start(name, true, stopTimeout);
    }

    /** The names of the threads that have been in one task for longer than this, or that have died. */
    public List<String> stuck(Duration timeout) {
        return running.stream()
                .filter(thread -> thread.isStuck(timeout))
                .map(BackgroundThread::name)
                .sorted()
                .toList();
    }

    BackgroundThread start(String name, boolean daemon, Duration stopTimeout) {
        BackgroundThread thread =
                new BackgroundThread("rowcall-" + name, daemon, stopTimeout, failureLog, running::remove);
        running.add(thread);
        return thread;
    }
}
