package dev.rowcall.faults.rig;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.springframework.util.FileSystemUtils;

/** The release of schema version 1. It is built from the git history, and kept under {@code target} for the next run. */
final class OldRelease {

    private static final String COMMIT = "d314a8cd1820dbb826e90f2903269b35f3e5f059";
    private static final String JAR = "rowcall-0.1.0-SNAPSHOT";
    private static final Path FOLDER = Path.of("target", "old-release", COMMIT).toAbsolutePath();

    /** Its jar and the dependencies that it had. The folder exists only once it is complete. */
    private static final Path JARS = FOLDER.resolve("jars");

    private OldRelease() {}

    static synchronized String classPath() throws IOException {
        if (!Files.exists(JARS)) {
            build();
        }
        return JARS + File.separator + '*';
    }

    private static void build() throws IOException {
        FileSystemUtils.deleteRecursively(FOLDER);
        Path source = Files.createDirectories(FOLDER.resolve("source"));
        Path archive = FOLDER.resolve("source.zip");
        // This fails in a shallow clone, which needs "git fetch --unshallow" first.
        run(Path.of("."), "git", "archive", "--output=" + archive, COMMIT);
        unzip(archive, source);

        // Error Prone takes minutes and changes no class, and that pom has no switch for it.
        Path pom = source.resolve("pom.xml");
        Files.writeString(pom, Files.readString(pom).replaceFirst("<arg>-Xplugin:ErrorProne.*</arg>", ""));
        run(
                source,
                "sh",
                "mvnw",
                "--batch-mode",
                "-Dmaven.test.skip=true",
                "-Dspotless.check.skip=true",
                "-Dcheckstyle.skip=true",
                "package");

        Path service = Files.createDirectories(FOLDER.resolve("service"));
        unzip(source.resolve("target/" + JAR + "-exec.jar"), service);
        Path dependencies = service.resolve("BOOT-INF/lib");
        Files.copy(source.resolve("target/" + JAR + ".jar"), dependencies.resolve(JAR + ".jar"));
        Files.move(dependencies, JARS);
        FileSystemUtils.deleteRecursively(service);
        FileSystemUtils.deleteRecursively(source);
    }

    private static void unzip(Path archive, Path into) {
        run(into, Path.of(System.getProperty("java.home"), "bin", "jar").toString(), "xf", archive.toString());
    }

    private static void run(Path directory, String... command) {
        Programs.run(
                new ProcessBuilder(command)
                        .directory(directory.toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(ProcessBuilder.Redirect.appendTo(
                                FOLDER.resolve("build.log").toFile())),
                Duration.ofMinutes(15));
    }
}
