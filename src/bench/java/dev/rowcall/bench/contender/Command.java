package dev.rowcall.bench.contender;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * A record that travels as JSON to a contender's process and runs there. A scenario may declare its own for the
 * contenders on the JVM; those below have twins in {@code graphile.cjs}.
 *
 * @param <R> the answer, which travels back
 */
public interface Command<R> {

    R run(Host host) throws Exception;

    /** Begins a turn, and creates the contender's tables. */
    record Open(Class<? extends Engine> engine, String url, Setup setup) implements Command<Void> {
        @Override
        public Void run(Host host) throws Exception {
            host.use(engine.getConstructor(String.class, Setup.class).newInstance("jdbc:" + url, setup));
            return null;
        }
    }

    record Work() implements Command<Void> {
        @Override
        public Void run(Host host) throws Exception {
            host.engine().work();
            return null;
        }
    }

    /** Answers with the milliseconds that the JIT compilers have worked so far. */
    record CompileTime() implements Command<Long> {
        @Override
        public Long run(Host host) {
            return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
        }
    }

    /**
     * Makes a thread wait for the compilation that it has caused, or ends that. Beside forty busy threads and sessions, a
     * compiler gets so little of two cores that a warm-up would take many minutes.
     */
    record AwaitCompilers(boolean waits) implements Command<Void> {
        @Override
        public Void run(Host host) throws Exception {
            diagnose("compilerDirectivesClear");
            if (waits) {
                Path directive = Path.of(
                        "directive-%d.json".formatted(ProcessHandle.current().pid()));
                Files.writeString(directive, "[{match: \"*.*\", BackgroundCompilation: false}]");
                diagnose("compilerDirectivesAdd", directive.toString());
                Files.delete(directive);
            }
            return null;
        }

        private static void diagnose(String command, String... arguments) throws JMException {
            ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            command,
                            arguments.length == 0 ? null : new Object[] {arguments},
                            arguments.length == 0 ? null : new String[] {String[].class.getName()});
        }
    }

    record CountRuns() implements Command<Long> {
        @Override
        public Long run(Host host) {
            return Tally.runs();
        }
    }

    /** Enqueues through the bulk API, one call after another, and answers with the microseconds that it took. */
    record EnqueueAll(int jobs, int perCall) implements Command<Long> {
        @Override
        public Long run(Host host) {
            long start = Payload.now();
            for (int first = 1; first <= jobs; first += perCall) {
                host.engine()
                        .enqueueAll(IntStream.range(first, Math.min(first + perCall, jobs + 1))
                                .mapToObj(n -> new Payload(n, 0))
                                .toList());
            }
            return Payload.now() - start;
        }
    }

    /** Enqueues jobs one by one, each stamped with its due time. Gaps and delays vary by half around these means. */
    record Trickle(int jobs, long gapMicros, long delayMicros) implements Command<Void> {
        @Override
        public Void run(Host host) {
            // Even gaps could fall into step with a poller.
            Random random = new Random();
            for (int n = 1; n <= jobs; n++) {
                LockSupport.parkNanos((long) (1000 * gapMicros * random.nextDouble(0.5, 1.5)));
                long due = Payload.now() + (long) (delayMicros * random.nextDouble(0.5, 1.5));
                Instant runAt = delayMicros == 0 ? null : Instant.EPOCH.plus(due, ChronoUnit.MICROS);
                host.engine().enqueue(new Payload(n, due), runAt);
            }
            return null;
        }
    }

    record Close() implements Command<Tally.Summary> {
        @Override
        public Tally.Summary run(Host host) throws Exception {
            host.engine().close();
            host.use(null);
            return Tally.end();
        }
    }
}
