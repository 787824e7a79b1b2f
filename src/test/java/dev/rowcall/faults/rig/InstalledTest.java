package dev.rowcall.faults.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InstalledTest {

    @TempDir
    Path root;

    private void install(String folder, String... programs) throws IOException {
        for (String program : programs) {
            Files.createFile(Files.createDirectories(root.resolve(folder)).resolve(program))
                    .toFile()
                    .setExecutable(true);
        }
    }

    private Installed find() {
        return Installed.find(root.resolve("bin").toString(), root.resolve("lib"), "", true);
    }

    @Test
    void oneErrorNamesEveryProgramThatIsMissingAndNoOther() throws IOException {
        install("lib/postgresql/17/bin", "postgres", "initdb", "pg_ctl");
        install("lib/postgresql/18/bin", "pg_basebackup");
        install("bin", "kill");

        assertThatIllegalStateException()
                .isThrownBy(this::find)
                .withMessageContainingAll("- pg_basebackup in", "- pgbouncer", "libfaketime", "- unshare")
                .withMessageNotContaining("- kill");

        install("lib/postgresql/17/bin", "pg_basebackup");
        install("lib/x86_64-linux-gnu/faketime", "libfaketime.so.1");
        install("bin", "pgbouncer", "unshare");
        assertThat(find().postgres()).isEqualTo(root.resolve("lib/postgresql/17/bin"));
    }
}
