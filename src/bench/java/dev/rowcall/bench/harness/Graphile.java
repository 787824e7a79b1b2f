package dev.rowcall.bench.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Graphile Worker's installation, in the output folder. */
final class Graphile {

    static final String VERSION = "0.17.3";

    private final Options options;
    private final Path folder;

    Graphile(Options options) {
        this.options = options;
        this.folder = options.output().resolve("graphile-" + VERSION);
    }

    /** Returns Node's version, or nothing if there is no Node. */
    Optional<String> install() throws IOException, InterruptedException {
        String node;
        try {
            node = new ProcessBuilder("node", "--version").start().inputReader().readLine();
        } catch (IOException e) {
            return Optional.empty();
        }
        // The package's own folder is there after a broken installation too.
        Path installed = Files.createDirectories(folder).resolve("installed");
        if (!Files.exists(installed)) {
            Process npm = new ProcessBuilder(
                            System.getProperty("os.name").startsWith("Windows") ? "npm.cmd" : "npm",
                            "install",
                            "--prefix=" + folder,
                            "--no-package-lock",
                            "--ignore-scripts",
                            "--no-audit",
                            "--no-fund",
                            "--no-update-notifier",
                            "graphile-worker@" + VERSION)
                    .inheritIO()
                    .start();
            boolean worked = npm.waitFor(3, TimeUnit.MINUTES) && npm.exitValue() == 0;
            npm.destroyForcibly();
            Checks.that(worked, "npm could not install Graphile Worker. Leave it out with -Dbench.contenders.");
            Files.createFile(installed);
        }
        return Optional.ofNullable(node);
    }

    ProcessBuilder command() {
        ProcessBuilder node = new ProcessBuilder(
                "node", options.sources().resolve("node/graphile.cjs").toString());
        node.environment().put("NODE_PATH", folder.resolve("node_modules").toString());
        node.environment().put("NODE_ENV", "production");
        return node;
    }
}
