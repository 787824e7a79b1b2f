package dev.rowcall.internal.model;

import dev.rowcall.internal.config.QueueProperties;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An operator's change to a queue's settings. A setting that is null and not in {@code cleared} stays as it is.
 *
 * @param cleared settings, in camel case, that go back to their configured values
 * @param annotations texts that a protocol adapter stores with the queue; a null value removes one
 */
public record QueueChange(
        QueueProperties set, Set<String> cleared, @Nullable Boolean paused, Map<String, @Nullable String> annotations) {

    public QueueChange(QueueProperties set, Set<String> cleared, @Nullable Boolean paused) {
        this(set, cleared, paused, new HashMap<>());
    }

    public static QueueChange pausing(boolean paused) {
        return new QueueChange(QueueProperties.NONE, Set.of(), paused);
    }
}
