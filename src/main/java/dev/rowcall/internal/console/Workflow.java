package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.model.WorkflowNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A diagram of a job and its relatives, with each job to the right of its parents. Sizes are in pixels.
 *
 * @param links SVG paths
 * @param partial whether the workflow has more jobs than the diagram shows
 */
record Workflow(List<Box> boxes, List<String> links, boolean partial) {
    static final int BOX_WIDTH = 170;
    static final int BOX_HEIGHT = 46;

    private static final int COLUMN_WIDTH = BOX_WIDTH + 50;
    private static final int ROW_HEIGHT = BOX_HEIGHT + 12;
    private static final int MARGIN = 4;
    private static final int MAX_BOXES = 40;
    private static final int MAX_PER_SIDE = 10;
    private static final int MAX_DISTANCE = 4;

    static Workflow around(long id, JobSearch search, Caller caller) {
        SortedMap<Long, WorkflowNode> jobs = new TreeMap<>();
        List<Long> next = List.of(id);
        boolean partial = false;
        for (int distance = 0; distance <= MAX_DISTANCE && !next.isEmpty(); distance++) {
            Set<Long> neighbours = new LinkedHashSet<>();
            for (WorkflowNode job : search.workflowNodes(next, MAX_PER_SIDE + 1)) {
                boolean shown = job.queue() == null || caller.sees(job.queue());
                jobs.put(job.id(), shown ? job : new WorkflowNode(job.id(), null, "hidden", List.of(), List.of()));
                for (List<Long> side : shown ? List.of(job.parents(), job.children()) : List.<List<Long>>of()) {
                    partial |= side.size() > MAX_PER_SIDE;
                    side.stream().limit(MAX_PER_SIDE).forEach(neighbours::add);
                }
            }
            neighbours.removeAll(jobs.keySet());
            next = neighbours.stream().limit(MAX_BOXES - jobs.size()).toList();
            partial |= next.size() < neighbours.size();
        }
        return layOut(jobs, partial || !next.isEmpty());
    }

    /** A parent's id is lower than its child's, so going in order of id places parents first. */
    private static Workflow layOut(SortedMap<Long, WorkflowNode> jobs, boolean partial) {
        Map<Long, Box> boxes = new LinkedHashMap<>();
        Map<Integer, Integer> rowsByColumn = new HashMap<>();
        List<String> links = new ArrayList<>();
        for (WorkflowNode job : jobs.values()) {
            List<Box> parents = boxes.values().stream()
                    .filter(box -> job.parents().contains(box.job().id())
                            || box.job().children().contains(job.id()))
                    .toList();
            int x = parents.stream()
                    .mapToInt(parent -> parent.x() + COLUMN_WIDTH)
                    .max()
                    .orElse(MARGIN);
            Box box = new Box(job, x, MARGIN + ROW_HEIGHT * (rowsByColumn.merge(x, 1, Integer::sum) - 1));
            boxes.put(job.id(), box);
            parents.forEach(parent -> links.add(link(parent, box)));
        }
        return new Workflow(List.copyOf(boxes.values()), links, partial);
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

    record Box(WorkflowNode job, int x, int y) {
        String state() {
            return requireNonNullElse(job.state(), "gone");
        }
    }
}
