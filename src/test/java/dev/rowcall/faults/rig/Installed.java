package dev.rowcall.faults.rig;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where the suite's programs are. All are looked for before anything starts, though some are first used minutes later.
 *
 * @param postgres the folder of PostgreSQL's programs
 */
record Installed(Path postgres, Path pgbouncer, Path faketime) {

    private static final List<String> OF_POSTGRES = List.of("postgres", "initdb", "pg_ctl", "pg_basebackup");

    static Installed here() {
        return find(
                Objects.toString(System.getenv("PATH"), "") + ":/usr/sbin",
                Path.of("/usr/lib"),
                System.getProperty("faults.postgres", ""),
                Programs.AS_ROOT);
    }

    /** Throws one error that names all that is missing. */
    static Installed find(String searchPath, Path lib, String givenPostgres, boolean asRoot) {
        List<String> missing = new ArrayList<>();
        // Debian's client of a newer version has such a folder too, without the server.
        Path postgres = givenPostgres.isEmpty()
                ? inside(lib.resolve("postgresql"))
                        .sorted(Comparator.reverseOrder())
                        .map(version -> version.resolve("bin"))
                        .filter(bin -> Files.exists(bin.resolve("initdb")))
                        .findFirst()
                        .orElse(lib.resolve("postgresql/*/bin"))
                : Path.of(givenPostgres);
        List<String> lacking = OF_POSTGRES.stream()
                .filter(program -> !Files.isExecutable(postgres.resolve(program)))
                .toList();
        if (!lacking.isEmpty()) {
            missing.add(
                    "%s in %s. Install PostgreSQL's server, or name the folder of its programs in -Dfaults.postgres."
                            .formatted(String.join(", ", lacking), postgres));
        }
        Optional<Path> pgbouncer = onPath(searchPath, "pgbouncer");
        if (pgbouncer.isEmpty()) {
            missing.add("pgbouncer on the PATH. Install PgBouncer.");
        }
        Optional<Path> faketime = Stream.concat(inside(lib), Stream.of(lib))
                .map(folder -> folder.resolve("faketime/libfaketime.so.1"))
                .filter(Files::exists)
                .findFirst();
        if (faketime.isEmpty()) {
            missing.add("faketime/libfaketime.so.1 under " + lib + ". Install libfaketime.");
        }
        if (onPath(searchPath, "kill").isEmpty()) {
            missing.add("kill on the PATH. Install procps.");
        }
        if (asRoot && onPath(searchPath, "unshare").isEmpty()) {
            missing.add("unshare on the PATH. Install util-linux, or run as another user than root.");
        }
        if (!missing.isEmpty()) {
            throw new IllegalStateException("The fault suite cannot find:\n- " + String.join("\n- ", missing));
        }
        return new Installed(postgres, pgbouncer.orElseThrow(), faketime.orElseThrow());
    }

    private static Optional<Path> onPath(String searchPath, String program) {
        return Stream.of(searchPath.split(File.pathSeparator))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst();
    }

    private static Stream<Path> inside(Path folder) {
        return Stream.ofNullable(folder.toFile().listFiles())
                .flatMap(Stream::of)
                .map(File::toPath);
    }
}
