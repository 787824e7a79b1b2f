package dev.rowcall.internal.settings;

import static java.util.Objects.requireNonNullElse;

/** The settings of a queue that each process has for itself. */
public record LocalSettings(int concurrency, int batchSize) {

    static final LocalSettings BUILT_IN = new LocalSettings(16, 100);

    LocalSettings with(QueueProperties given) {
        return new LocalSettings(
                requireNonNullElse(given.concurrency(), concurrency), requireNonNullElse(given.batchSize(), batchSize));
    }
}
