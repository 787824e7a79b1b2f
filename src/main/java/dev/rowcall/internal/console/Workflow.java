package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNull;

import dev.rowcall.JobState;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.model.WorkflowGraph;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/**
 * A diagram of a job, the failed jobs of its workflow and its nearest relatives, with each job to the right of its
 * parents. Sizes are in pixels.
 *
 * @param counts the workflow's jobs by state, including those that are not drawn
 * @param hasMore whether the workflow has more jobs than the diagram shows
 * @param isPartial whether it has more jobs than were counted
 */
record Workflow(List<Box> boxes, List<Link> links, Map<JobState, Long> counts, boolean hasMore, boolean isPartial) {

    static final int BOX_WIDTH = 170;
    static final int BOX_HEIGHT = 46;
    private static final int COLUMN_WIDTH = BOX_WIDTH + 50;
    private static final int ROW_HEIGHT = BOX_HEIGHT + 12;
    private static final int MARGIN = 4;
    private static final int MAX_NEIGHBOURS = 20;
    private static final int MAX_FAILED = 10;
    private static final int MAX_PER_SIDE = 5;
    private static final int MAX_DISTANCE = 3;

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
        Set<Long> chosen = neighbours(id, graph);
        Set<WorkflowGraph.Edge> gaps = addFailed(id, graph, all, chosen);
        BiPredicate<Box, Box> leadsTo = (parent, child) -> {
            WorkflowGraph.Edge edge = new WorkflowGraph.Edge(parent.id(), child.id());
            return graph.edges().contains(edge) || gaps.contains(edge);
        };
        boolean hasMore = chosen.size() < all.size();
        List<Box> boxes = layOut(chosen.stream().map(all::get).toList(), leadsTo, box -> hasMore && box.id() == id);
        List<Link> links = boxes.stream()
                .flatMap(child -> boxes.stream()
                        .filter(parent -> leadsTo.test(parent, child))
                        .map(parent -> new Link(
                                link(parent, child), gaps.contains(new WorkflowGraph.Edge(parent.id(), child.id())))))
                .toList();
        return new Workflow(boxes, links, counts, hasMore, graph.isPartial());
    }

    /** Returns the job, a few of its parents and children, a few of theirs, and so on. */
    private static Set<Long> neighbours(long id, WorkflowGraph graph) {
        MultiValueMap<Long, Long> parents = new LinkedMultiValueMap<>();
        MultiValueMap<Long, Long> children = new LinkedMultiValueMap<>();
        graph.edges().forEach(edge -> {
            parents.add(edge.child(), edge.parent());
            children.add(edge.parent(), edge.child());
        });
        List<Long> ring = List.of(id);
        Set<Long> chosen = new HashSet<>(ring);
        for (int distance = 0; distance < MAX_DISTANCE; distance++) {
            ring = ring.stream()
                    .flatMap(job -> Stream.of(parents, children)
                            .flatMap(side -> side.getOrDefault(job, List.of()).stream()
                                    .sorted()
                                    .limit(MAX_PER_SIDE)))
                    .filter(job -> !chosen.contains(job))
                    .distinct()
                    .limit(MAX_NEIGHBOURS - chosen.size())
                    .toList();
            chosen.addAll(ring);
        }
        return chosen;
    }

    /** Adds the nearest failed jobs to the chosen ones. Returns the gaps, where the jobs on the way to one are left out. */
    private static Set<WorkflowGraph.Edge> addFailed(
            long id, WorkflowGraph graph, Map<Long, Box> all, Set<Long> chosen) {
        // The edges are in order of distance, so the first edge to a job is the last step of a shortest way to it.
        Map<Long, Long> reachedFrom = new LinkedHashMap<>(Map.of(id, id));
        for (WorkflowGraph.Edge edge : graph.edges()) {
            reachedFrom.putIfAbsent(edge.parent(), edge.child());
            reachedFrom.putIfAbsent(edge.child(), edge.parent());
        }
        Set<WorkflowGraph.Edge> gaps = new HashSet<>();
        for (long failed : reachedFrom.keySet().stream()
                .filter(job -> requireNonNull(all.get(job)).isFailed())
                .limit(MAX_FAILED)
                .toList()) {
            List<Long> way = Stream.iterate(failed, job -> !chosen.contains(job), reachedFrom::get)
                    .toList();
            if (way.size() > 2) {
                long drawn = requireNonNull(reachedFrom.get(way.get(way.size() - 1)));
                gaps.add(new WorkflowGraph.Edge(Math.min(failed, drawn), Math.max(failed, drawn)));
            }
            chosen.addAll(way.size() > 2 ? List.of(failed) : way);
        }
        return gaps;
    }

    /** In each column the failed jobs come first, and then the one that {@code comesNext}. */
    private static List<Box> layOut(List<Box> chosen, BiPredicate<Box, Box> leadsTo, Predicate<Box> comesNext) {
        List<Box> inColumns = new ArrayList<>();
        // A parent's id is lower than its child's, so going in order of id places parents first.
        for (Box box : chosen.stream().sorted(Comparator.comparingLong(Box::id)).toList()) {
            int x = inColumns.stream()
                    .filter(parent -> leadsTo.test(parent, box))
                    .mapToInt(parent -> parent.x() + COLUMN_WIDTH)
                    .max()
                    .orElse(MARGIN);
            inColumns.add(box.at(x, 0));
        }
        Map<Integer, Integer> rowsByColumn = new HashMap<>();
        return inColumns.stream()
                .sorted(Comparator.comparing((Box box) -> !box.isFailed()).thenComparing(box -> !comesNext.test(box)))
                .map(box -> box.at(box.x(), MARGIN + ROW_HEIGHT * (rowsByColumn.merge(box.x(), 1, Integer::sum) - 1)))
                .toList();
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

    /** An SVG path. A gap stands for jobs that are not drawn. */
    record Link(String path, boolean isGap) {}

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
