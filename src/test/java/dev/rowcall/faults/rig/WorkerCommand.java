package dev.rowcall.faults.rig;

import dev.rowcall.faults.worker.WorkerApplication;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** The command that starts a worker process. */
final class WorkerCommand {

    /** A worker starts in half the time from an archive of its classes, and a run starts hundreds. */
    private static final Path ARCHIVE = Path.of(System.getProperty("faults.output"), "classes.jsa");

    private static final String APPLICATION_PACKAGE = "dev/rowcall/faults/worker";

    /** An archive can be made only of jars. */
    private static final Path JAR = ARCHIVE.resolveSibling("worker.jar");

    /** The application without Rowcall, for another release to run. */
    private static final Path APPLICATION = ARCHIVE.resolveSibling("application.jar");

    private static boolean archived;

    private WorkerCommand() {}

    /** The settings must lead to a database. */
    static synchronized void prepare(Path folder, List<String> settings) {
        if (!archived) {
            jar(JAR, "-C", "target/classes", ".", "-C", "target/test-classes", APPLICATION_PACKAGE);
            jar(APPLICATION, "-C", "target/test-classes", APPLICATION_PACKAGE);
            Programs.run(command(
                    folder,
                    "archive",
                    List.of(
                            "-XX:ArchiveClassesAtExit=" + ARCHIVE,
                            "-Xlog:cds=off",
                            "-Dspring.context.exit=onRefresh",
                            "-cp",
                            classPath()),
                    settings));
            archived = true;
        }
    }

    /** The JVM's options for the application on this build. */
    static List<String> onThisBuild() {
        return List.of("-XX:SharedArchiveFile=" + ARCHIVE, "-cp", classPath());
    }

    /** The JVM's options for the same application, not compiled again, on the last release. */
    static List<String> onOldRelease() throws IOException {
        return List.of("-cp", APPLICATION + File.pathSeparator + OldRelease.classPath());
    }

    static ProcessBuilder of(Path folder, String name, List<String> options, Duration skew, List<String> settings) {
        String zone = "-Duser.timezone=" + (skew.isZero() ? "UTC" : "Pacific/Kiritimati");
        ProcessBuilder program = command(
                folder, name, Stream.concat(options.stream(), Stream.of(zone)).toList(), settings);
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

    private static String classPath() {
        return JAR + File.pathSeparator + System.getProperty("faults.classpath");
    }

    private static void jar(Path file, String... contents) {
        List<String> arguments = new ArrayList<>(List.of("--create", "--no-compress", "--file", file.toString()));
        arguments.addAll(List.of(contents));
        ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, arguments.toArray(String[]::new));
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
        command.addAll(List.of(WorkerApplication.class.getName(), "--journals=" + folder));

        settings.forEach(setting -> command.add("--" + setting));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(
                        ProcessBuilder.Redirect.appendTo(log(folder, name).toFile()));
    }
}
