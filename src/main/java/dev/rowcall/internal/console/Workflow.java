package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.model.WorkflowNode;
import dev.rowcall.internal.monitoring.JobSearch;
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
 * A drawing of the jobs around one, with each to the right of those that it runs after. Sizes are in pixels.
 *
 * @param links SVG paths
 * @param partial whether the workflow goes on beyond it
 */
record Workflow(List<Box> boxes, List<String> links, boolean partial) {
    static final int BOX_WIDTH = 170;
    static final int BOX_HEIGHT = 46;

    private static final int COLUMN = BOX_WIDTH + 50;
    private static final int ROW = BOX_HEIGHT + 12;
    private static final int MARGIN = 4;
    private static final int MOST_BOXES = 40;
    private static final int MOST_ON_A_SIDE = 10;
    private static final int FARTHEST = 4;

    static Workflow around(long id, JobSearch search, Caller caller) {
        SortedMap<Long, WorkflowNode> jobs = new TreeMap<>();
        List<Long> next = List.of(id);
        boolean partial = false;
        for (int distance = 0; distance <= FARTHEST && !next.isEmpty(); distance++) {
            Set<Long> beyond = new LinkedHashSet<>();
            for (WorkflowNode job : search.workflowNodes(next, MOST_ON_A_SIDE + 1)) {
                boolean shown = job.queue() == null || caller.sees(job.queue());
                jobs.put(job.id(), shown ? job : new WorkflowNode(job.id(), null, "hidden", List.of(), List.of()));
                for (List<Long> side : shown ? List.of(job.parents(), job.children()) : List.<List<Long>>of()) {
                    partial |= side.size() > MOST_ON_A_SIDE;
                    side.stream().limit(MOST_ON_A_SIDE).forEach(beyond::add);
                }
            }
            beyond.removeAll(jobs.keySet());
            next = beyond.stream().limit(MOST_BOXES - jobs.size()).toList();
            partial |= next.size() < beyond.size();
        }
        return drawn(jobs, partial || !next.isEmpty());
    }

    /** A parent's id is below its child's, so in order of id each job's parents have been placed. */
    private static Workflow drawn(SortedMap<Long, WorkflowNode> jobs, boolean partial) {
        Map<Long, Box> boxes = new LinkedHashMap<>();
        Map<Integer, Integer> rowsByColumn = new HashMap<>();
        List<String> links = new ArrayList<>();
        for (WorkflowNode job : jobs.values()) {
            List<Box> parents = boxes.values().stream()
                    .filter(box -> job.parents().contains(box.job().id())
                            || box.job().children().contains(job.id()))
                    .toList();
            int x = parents.stream()
                    .mapToInt(parent -> parent.x() + COLUMN)
                    .max()
                    .orElse(MARGIN);
            Box box = new Box(job, x, MARGIN + ROW * (rowsByColumn.merge(x, 1, Integer::sum) - 1));
            boxes.put(job.id(), box);
            parents.forEach(parent -> links.add(link(parent, box)));
        }
        return new Workflow(List.copyOf(boxes.values()), links, partial);
    }

    private static String link(Box from, Box to) {
        int bend = to.x() - (COLUMN - BOX_WIDTH) / 2;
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
