package dev.rowcall.bench.contender;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Threads that each repeat a step, until it says that nothing is left or they are stopped. */
public final class Threads {

    private List<Future<Void>> running = List.of();
    private volatile boolean stopped;

    /** Each thread gets a step of its own from the supplier. */
    public void start(int count, Supplier<Callable<Boolean>> steps) {
        ExecutorService executor = Executors.newFixedThreadPool(count);
        running = Stream.generate(steps)
                .limit(count)
                .map(step -> executor.submit(() -> repeat(step)))
                .toList();
        executor.shutdown();
    }

    /** Lets the current steps finish, and throws what any of them threw. */
    public void stop() throws InterruptedException, ExecutionException {
        stopped = true;
        for (Future<Void> thread : running) {
            thread.get();
        }
    }

    private Void repeat(Callable<Boolean> step) throws Exception {
        boolean more = true;
        while (more && !stopped) {
            more = step.call();
        }
        return null;
    }
}
