package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNull;

import dev.rowcall.JobState;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.model.WorkflowGraph;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/**
 * A diagram of a job, the failed jobs of its workflow and its nearest relatives, with each job to the right of its
 * parents. Sizes are in pixels.
 *
 * @param links SVG paths
 * @param counts the workflow's jobs by state, including those that are not drawn
 * @param hasMore whether the workflow has more jobs than the diagram shows
 * @param isPartial whether it has more jobs than were counted
 */
record Workflow(List<Box> boxes, List<String> links, Map<JobState, Long> counts, boolean hasMore, boolean isPartial) {

    static final int BOX_WIDTH = 170;
    static final int BOX_HEIGHT = 46;
    private static final int COLUMN_WIDTH = BOX_WIDTH + 50;
    private static final int ROW_HEIGHT = BOX_HEIGHT + 12;
    private static final int MARGIN = 4;
    private static final int MAX_BOXES = 40;
    private static final int MAX_FAILED = 10;
    private static final int MAX_PER_SIDE = 5;
    private static final int MAX_DISTANCE = 4;

    static Workflow around(long id, WorkflowGraph graph, Caller caller) {
        Map<Long, Box> all = new HashMap<>();
        Map<JobState, Long> counts = new TreeMap<>(Comparator.comparing((JobState state) -> state != JobState.FAILED)
                .thenComparing(state -> state));
        for (WorkflowGraph.Node job : graph.jobs().values()) {
            boolean isVisible = job.queue() != null && caller.sees(job.queue());
            JobState state = isVisible ? job.state() : null;
            all.put(
                    job.id(),
                    new Box(
                            job.id(),
                            isVisible ? job.queue() : null,
                            state != null ? Formats.name(state) : job.queue() == null ? "gone" : "hidden",
                            0,
                            0));
            if (state != null) {
                counts.merge(state, 1L, Long::sum);
            }
        }
        Collection<Box> boxes =
                layOut(id, choose(id, graph, all).stream().map(all::get).toList(), graph);
        List<String> links = new ArrayList<>();
        boxes.forEach(child -> parentsOf(child, boxes, graph).forEach(parent -> links.add(link(parent, child))));
        return new Workflow(List.copyOf(boxes), links, counts, boxes.size() < all.size(), graph.isPartial());
    }

    /** Chooses the job, then the nearest failed jobs with the way to each, and then a few neighbours of the chosen jobs. */
    private static Set<Long> choose(long id, WorkflowGraph graph, Map<Long, Box> all) {
        MultiValueMap<Long, Long> parents = new LinkedMultiValueMap<>();
        MultiValueMap<Long, Long> children = new LinkedMultiValueMap<>();
        graph.edges().forEach(edge -> {
            parents.add(edge.child(), edge.parent());
            children.add(edge.parent(), edge.child());
        });
        // The edges are in order of distance, so the first edge to a job is the last step of a shortest way to it.
        Map<Long, Long> reachedFrom = new LinkedHashMap<>(Map.of(id, id));
        for (WorkflowGraph.Edge edge : graph.edges()) {
            reachedFrom.putIfAbsent(edge.parent(), edge.child());
            reachedFrom.putIfAbsent(edge.child(), edge.parent());
        }
        Set<Long> chosen = new LinkedHashSet<>(Set.of(id));
        reachedFrom.keySet().stream()
                .filter(job -> requireNonNull(all.get(job)).isFailed())
                .limit(MAX_FAILED)
                .forEach(failed -> Stream.iterate(failed, reachedFrom::get)
                        .limit(MAX_DISTANCE)
                        .forEach(chosen::add));
        List<Long> ring = List.of(id);
        Set<Long> visited = new HashSet<>(ring);
        for (int distance = 0; distance < MAX_DISTANCE; distance++) {
            ring = ring.stream()
                    .flatMap(job -> Stream.of(parents, children)
                            .flatMap(side -> side.getOrDefault(job, List.of()).stream()
                                    .sorted()
                                    .limit(MAX_PER_SIDE)))
                    .filter(visited::add)
                    .limit(Math.max(0, MAX_BOXES - chosen.size()))
                    .toList();
            chosen.addAll(ring);
        }
        return chosen;
    }

    /** In each column, the failed jobs come first, and then the page's own job. */
    private static Collection<Box> layOut(long id, List<Box> chosen, WorkflowGraph graph) {
        List<Box> inColumns = new ArrayList<>();
        // A parent's id is lower than its child's, so going in order of id places parents first.
        chosen.stream()
                .sorted(Comparator.comparingLong(Box::id))
                .forEach(box -> inColumns.add(box.at(
                        parentsOf(box, inColumns, graph)
                                .mapToInt(parent -> parent.x() + COLUMN_WIDTH)
                                .max()
                                .orElse(MARGIN),
                        0)));
        Map<Integer, Integer> rowsByColumn = new HashMap<>();
        boolean isWhole = chosen.size() == graph.jobs().size();
        return inColumns.stream()
                .sorted(Comparator.comparing((Box box) -> !box.isFailed())
                        .thenComparing(box -> isWhole || box.id() != id))
                .map(box -> box.at(box.x(), MARGIN + ROW_HEIGHT * (rowsByColumn.merge(box.x(), 1, Integer::sum) - 1)))
                .toList();
    }

    private static Stream<Box> parentsOf(Box child, Collection<Box> boxes, WorkflowGraph graph) {
        return boxes.stream().filter(parent -> graph.edges().contains(new WorkflowGraph.Edge(parent.id(), child.id())));
    }

    private static String link(Box from, Box to) {
        int bend = to.x() - (COLUMN_WIDTH - BOX_WIDTH) / 2;
        int fromY = from.y() + BOX_HEIGHT / 2;
        int toY = to.y() + BOX_HEIGHT / 2;
        return String.format(
                Locale.ROOT,
                "M%d %dC%d %d %d %d %d %d",
                from.x() + BOX_WIDTH,
                fromY,
                bend,
                fromY,
                bend,
                toY,
                to.x(),
                toY);
    }

    int width() {
        return boxes.stream().mapToInt(Box::x).max().orElse(0) + BOX_WIDTH + MARGIN;
    }

    int height() {
        return boxes.stream().mapToInt(Box::y).max().orElse(0) + BOX_HEIGHT + MARGIN;
    }

    /** {@code queue} is null if the state is "gone" or "hidden". */
    record Box(long id, @Nullable String queue, String state, int x, int y) {
        private Box at(int left, int top) {
            return new Box(id, queue, state, left, top);
        }

        private boolean isFailed() {
            return state.equals(Formats.name(JobState.FAILED));
        }
    }
}
