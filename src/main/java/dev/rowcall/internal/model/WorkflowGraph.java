package dev.rowcall.internal.model;

import dev.rowcall.JobState;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that dependencies connect with one job.
 *
 * @param isPartial whether the workflow is larger, so that these are only the nearest jobs
 */
public record WorkflowGraph(Map<Long, Node> jobs, Set<Edge> edges, boolean isPartial) {

    /** The most dependencies that are read. Each is read from both of its ends. */
    public static final int MOST_EDGES = 10_000;

    /** {@code queue} and {@code state} are null if the job is no longer kept. */
    public record Node(
            long id, @Nullable String queue, @Nullable JobState state) {}

    public record Edge(long parent, long child) {}
}
