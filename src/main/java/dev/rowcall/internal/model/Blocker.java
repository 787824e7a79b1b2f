package dev.rowcall.internal.model;

import dev.rowcall.JobState;
import java.util.List;

/**
 * A job that a blocked job waits for.
 *
 * @param isNeeded whether the blocked job is cancelled if this one is
 * @param alike how many blockers, including this one, have the same tie, queue and state
 * @param error the type and the message at the root of a failed job's last error, or else empty
 */
public record Blocker(
        long id, Tie tie, String queue, JobState state, boolean isNeeded, long alike, List<String> error) {

    /** How the blocked job depends on the blocker. */
    public enum Tie {
        PARENT,
        /** The blocker is ahead of it in its group, or under its debounce key. */
        AHEAD,
        /** The blocker holds up another blocker. */
        INDIRECT
    }
}
