package dev.rowcall.faults.worker;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What one process's handlers did, in a file that survives a kill. Times are the machine's monotonic clock's. */
public final class Journal {
    private static final String SUFFIX = ".journal";
    private final OutputStream file;

    public Journal(Path folder) throws IOException {
        file = new FileOutputStream(
                folder.resolve(ProcessHandle.current().pid() + SUFFIX).toFile(), true);
    }

    /** Notes that one call of a handler begins. Closing the answer notes its end. */
    public Entry begin(List<Call> calls) {
        long began = System.nanoTime();
        write(calls.stream()
                .map(call -> "B " + call.id() + ' ' + began + ' ' + call.serial() + ' ' + call.attempt() + '\n'));
        return new Entry(this, calls, began);
    }

    /** All processes' runs so far. */
    public static List<Run> read(Path folder) throws IOException {
        List<Run> runs = new ArrayList<>();
        for (File journal : folder.toFile().listFiles((in, name) -> name.endsWith(SUFFIX))) {
            long pid = Long.parseLong(journal.getName().replace(SUFFIX, ""));
            Map<List<Long>, Run> open = new HashMap<>();
            String text = Files.readString(journal.toPath());
            // A kill, or this very reading, can come in the middle of a line.
            text.substring(0, text.lastIndexOf('\n') + 1).lines().forEach(line -> {
                long[] n = Stream.of(line.substring(2).split(" "))
                        .mapToLong(Long::parseLong)
                        .toArray();
                if (line.startsWith("B")) {
                    open.put(List.of(n[0], n[1]), new Run(n[0], n[2], (int) n[3], pid, n[1], Run.NEVER));
                } else {
                    Run run = open.remove(List.of(n[0], n[1]));
                    runs.add(new Run(run.id(), run.serial(), run.attempt(), pid, run.began(), n[2]));
                }
            });
            runs.addAll(open.values());
        }
        runs.sort(Comparator.comparingLong(Run::began));
        return runs;
    }

    private synchronized void write(Stream<String> lines) {
        try {
            file.write(lines.collect(Collectors.joining()).getBytes(StandardCharsets.US_ASCII));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One job of a call. */
    public record Call(long id, long serial, int attempt) {}

    /** A call under way. A handler stores {@code began} as each job's result, which tells the run that counted. */
    public record Entry(Journal journal, List<Call> calls, long began) implements AutoCloseable {
        @Override
        public void close() {
            long ended = System.nanoTime();
            journal.write(calls.stream().map(call -> "E " + call.id() + ' ' + began + ' ' + ended + '\n'));
        }
    }

    /** One job's time in a handler. It ends before the job's completion begins. */
    public record Run(long id, long serial, int attempt, long pid, long began, long ended) {
        public static final long NEVER = Long.MAX_VALUE;
    }
}
