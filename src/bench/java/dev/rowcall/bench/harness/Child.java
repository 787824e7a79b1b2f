package dev.rowcall.bench.harness;

import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Host;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.springframework.core.ResolvableType;
import tools.jackson.databind.json.JsonMapper;

/** A contender's process, as the harness sees it. */
public final class Child {

    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Process process;
    private final Path log;
    private final PrintWriter commands;
    private final BufferedReader answers;
    private final ExecutorService line = Executors.newSingleThreadExecutor();

    Child(ProcessBuilder builder, Path log) {
        this.log = log;
        try {
            process = builder.redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        commands = new PrintWriter(process.outputWriter(), true);
        answers = process.inputReader();
    }

    public <R> R ask(Command<R> command) {
        return send(command).join();
    }

    <R> CompletableFuture<R> send(Command<R> command) {
        return CompletableFuture.supplyAsync(() -> exchange(command), line)
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    Duration cpuTime() {
        return process.info().totalCpuDuration().orElse(Duration.ZERO);
    }

    /** It exits when its input ends, which leaves it time to write a recording. */
    void stop() {
        commands.close();
        process.onExit().completeOnTimeout(process, 15, TimeUnit.SECONDS).join();
        process.destroyForcibly().onExit().join();
        line.shutdown();
    }

    @SuppressWarnings("unchecked")
    private <R> R exchange(Command<R> command) {
        Class<?> type = ResolvableType.forInstance(command).as(Command.class).resolveGeneric();
        commands.println(
                command.getClass().getName() + " " + JsonMapper.shared().writeValueAsString(command));
        try {
            for (String text = answers.readLine(); text != null; text = answers.readLine()) {
                if (text.startsWith(Host.ANSWER)) {
                    return (R) JsonMapper.shared().readValue(text.substring(Host.ANSWER.length()), type);
                }
                System.out.println(text);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        throw new IllegalStateException("The process ended during %s. See %s."
                .formatted(command.getClass().getSimpleName(), log));
    }
}
