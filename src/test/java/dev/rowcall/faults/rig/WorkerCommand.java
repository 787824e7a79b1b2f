package dev.rowcall.faults.rig;

import dev.rowcall.faults.worker.WorkerApplication;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The command that starts a worker process. */
final class WorkerCommand {

    /** A worker starts in half the time from an archive of its classes, and a run starts hundreds. */
    private static final Path ARCHIVE = Path.of(System.getProperty("faults.output"), "classes.jsa");

    /** An archive can be made only of jars. */
    private static final Path JAR = ARCHIVE.resolveSibling("worker.jar");

    private static boolean archived;

    private WorkerCommand() {}

    /** The settings must lead to a database. */
    static synchronized void prepare(Path folder, List<String> settings) {
        if (!archived) {
            java.util.spi.ToolProvider.findFirst("jar")
                    .orElseThrow()
                    .run(
                            System.out,
                            System.err,
                            "--create",
                            "--no-compress",
                            "--file",
                            JAR.toString(),
                            "-C",
                            "target/classes",
                            ".",
                            "-C",
                            "target/test-classes",
                            "dev/rowcall/faults/worker");
            Programs.run(command(
                    folder,
                    "archive",
                    List.of("-XX:ArchiveClassesAtExit=" + ARCHIVE, "-Xlog:cds=off", "-Dspring.context.exit=onRefresh"),
                    settings));
            archived = true;
        }
    }

    static ProcessBuilder of(Path folder, String name, Duration skew, List<String> settings) {
        ProcessBuilder program = command(
                folder,
                name,
                List.of(
                        "-XX:SharedArchiveFile=" + ARCHIVE,
                        "-Duser.timezone=" + (skew.isZero() ? "UTC" : "Pacific/Kiritimati")),
                settings);
        if (!skew.isZero()) {
            Path library = Installed.here().faketime();
            // The monotonic clock stays true, because all processes' journals are ordered by it.
            program.environment()
                    .putAll(Map.of(
                            "LD_PRELOAD",
                            library.toString(),
                            "FAKETIME",
                            "%+d".formatted(skew.toSeconds()),
                            "FAKETIME_DONT_FAKE_MONOTONIC",
                            "1",
                            "FAKETIME_FORCE_MONOTONIC_FIX",
                            "0"));
        }
        return program;
    }

    static Path log(Path folder, String name) {
        return folder.resolve(name + ".log");
    }

    private static ProcessBuilder command(Path folder, String name, List<String> options, List<String> settings) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xms256m",
                "-Xmx256m",
                "-XX:+ExitOnOutOfMemoryError"));
        command.addAll(options);
        command.addAll(List.of(
                "-cp",
                JAR + File.pathSeparator + System.getProperty("faults.classpath"),
                WorkerApplication.class.getName(),
                "--journals=" + folder));
        settings.forEach(setting -> command.add("--" + setting));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(
                        ProcessBuilder.Redirect.appendTo(log(folder, name).toFile()));
    }
}
