package dev.rowcall.internal.console;

import static dev.rowcall.internal.console.Diagnosis.Kind.ADMIN_ACTION;
import static dev.rowcall.internal.console.Diagnosis.Kind.ADMIN_QUESTION;
import static dev.rowcall.internal.console.Diagnosis.Kind.LINK;
import static dev.rowcall.internal.console.Diagnosis.Level.NOTE;
import static dev.rowcall.internal.console.Diagnosis.Level.PROBLEM;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.console.Diagnosis.Button;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.StoredJob;
import dev.rowcall.internal.model.Blocker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.springframework.util.StringUtils;

/** Names the jobs that block a job, down to the failed job at the root, and offers the remedy. */
final class BlockerDiagnoses {

    static final int MOST_ROOTS = 3;

    private BlockerDiagnoses() {}

    static List<Diagnosis> of(StoredJob job, List<Blocker> blockers, Caller caller) {
        List<Blocker> visible = blockers.stream()
                .filter(blocker -> caller.sees(blocker.queue()))
                .toList();
        List<Diagnosis> diagnoses = new ArrayList<>();
        parents(blockers, caller).ifPresent(diagnoses::add);
        visible.stream()
                .filter(blocker -> blocker.tie() == Blocker.Tie.AHEAD)
                .forEach(head -> diagnoses.add(ahead(job, head)));
        roots(visible).forEach(root -> diagnoses.add(root(root)));
        return diagnoses;
    }

    private static Optional<Diagnosis> parents(List<Blocker> blockers, Caller caller) {
        // One blocker stands for all that have its queue and state.
        Collection<Blocker> kinds = blockers.stream()
                .filter(blocker -> blocker.tie() == Blocker.Tie.PARENT)
                .collect(Collectors.toMap(
                        parent -> List.of(parent.queue(), parent.state()),
                        parent -> parent,
                        (first, later) -> first,
                        LinkedHashMap::new))
                .values();
        long count = kinds.stream().mapToLong(Blocker::alike).sum();
        if (count == 0) {
            return Optional.empty();
        }
        String states = kinds.stream()
                .map(parent -> !caller.sees(parent.queue())
                        ? TextValues.plural(parent.alike(), "job") + " on another queue."
                        : parent.alike() == 1
                                ? "Job #%s on %s is %s."
                                        .formatted(parent.id(), parent.queue(), Formats.name(parent.state()))
                                : "%s on %s are %s."
                                        .formatted(
                                                TextValues.plural(parent.alike(), "job"),
                                                parent.queue(),
                                                Formats.name(parent.state())))
                .collect(Collectors.joining(" "));
        Button[] links = kinds.stream()
                .filter(parent -> caller.sees(parent.queue()) && parent.state() != JobState.FAILED)
                .limit(MOST_ROOTS)
                .map(BlockerDiagnoses::see)
                .toArray(Button[]::new);
        return Optional.of(Diagnosis.ofJob(
                NOTE, "It waits for " + TextValues.plural(count, "job") + " that it runs after", states, links));
    }

    private static Diagnosis ahead(StoredJob job, Blocker head) {
        String finding = "It waits behind job #%s, which is %s".formatted(head.id(), Formats.name(head.state()));
        String rule = job.group()
                .map(group -> "The jobs of the group " + ValidationException.quote(group) + " run one at a time.")
                .orElse("Jobs with the same debounce key run one at a time.");
        return head.state() == JobState.FAILED || head.isNeeded()
                ? Diagnosis.ofJob(NOTE, finding, rule)
                : Diagnosis.ofJob(
                        NOTE, finding, rule + " To run this job sooner, cancel that one.", see(head), cancel(head));
    }

    /** The failed jobs that hold everything up, or else one job that the direct blockers wait for. */
    private static Collection<Blocker> roots(List<Blocker> blockers) {
        Map<Long, Blocker> failed = new TreeMap<>();
        blockers.stream()
                .filter(root -> root.state() == JobState.FAILED)
                .forEach(root -> failed.putIfAbsent(root.id(), root));
        return failed.isEmpty()
                ? blockers.stream()
                        .filter(root -> root.tie() == Blocker.Tie.INDIRECT && root.state() != JobState.BLOCKED)
                        .limit(1)
                        .toList()
                : failed.values().stream().limit(MOST_ROOTS).toList();
    }

    private static Diagnosis root(Blocker root) {
        String subject = "%s #%s on %s"
                .formatted(root.tie() == Blocker.Tie.INDIRECT ? "At the root, job" : "Job", root.id(), root.queue());
        if (root.state() != JobState.FAILED) {
            return Diagnosis.ofJob(
                    NOTE,
                    subject + " is " + Formats.name(root.state()),
                    "The jobs that this one waits for wait for it.",
                    see(root));
        }
        return Diagnosis.ofJob(
                PROBLEM,
                subject + " has failed",
                "%s. Fix the cause and retry it. %s"
                        .formatted(
                                StringUtils.trimTrailingCharacter(
                                        Formats.error(
                                                root.error().get(0),
                                                root.error().get(1)),
                                        '.'),
                                root.isNeeded()
                                        ? "Cancelling it would cancel this job too."
                                        : "Or cancel it, and this job no longer waits for it."),
                new Button(ADMIN_ACTION, "Retry #" + root.id(), "/jobs/retry?id=" + root.id()),
                cancel(root),
                see(root));
    }

    private static Button see(Blocker blocker) {
        return new Button(LINK, "See #" + blocker.id(), "/jobs/" + blocker.id());
    }

    private static Button cancel(Blocker blocker) {
        return new Button(ADMIN_QUESTION, "Cancel #" + blocker.id() + '…', "/jobs/cancel?id=" + blocker.id());
    }
}
