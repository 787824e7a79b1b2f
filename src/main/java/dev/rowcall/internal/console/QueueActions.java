package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;
import static dev.rowcall.internal.config.ApiKey.Scope.PRODUCE;

import dev.rowcall.Enqueued;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.AuditLog;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.SettingsText;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.Enqueuer;
import dev.rowcall.internal.job.Producer;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.queue.DefaultQueues;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.util.RawValue;

/** What the forms on a queue's page do. */
@RestController
final class QueueActions {
    /** The settings that remove jobs when they are shortened. */
    private static final List<Age> AGES = List.of(
            new Age(
                    "keepSucceeded",
                    QueueProperties::keepSucceeded,
                    QueueSettings::keepSucceeded,
                    "deletes",
                    EnumSet.of(JobState.SUCCEEDED, JobState.CANCELLED)),
            new Age(
                    "keepFailed",
                    QueueProperties::keepFailed,
                    QueueSettings::keepFailed,
                    "deletes",
                    EnumSet.of(JobState.FAILED)),
            new Age(
                    "expireAfter",
                    QueueProperties::expireAfter,
                    QueueSettings::expireAfter,
                    "cancels",
                    EnumSet.of(JobState.SCHEDULED, JobState.BLOCKED, JobState.READY)));

    private final DefaultQueues queues;
    private final Enqueuer enqueuer;
    private final QueueSettingsCache settings;
    private final QueuePages pages;

    QueueActions(DefaultQueues queues, Enqueuer enqueuer, QueueSettingsCache settings, QueuePages pages) {
        this.queues = queues;
        this.enqueuer = enqueuer;
        this.settings = settings;
        this.pages = pages;
    }

    @PostMapping("/queues/{queue}/pause")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> pause(PageContext visit, @PathVariable String queue) {
        return PageRenderer.done(visit, visit.audit().of("pause " + queue, () -> {
            queues.pause(queue);
            return "Paused " + queue + ". Jobs that are claimed already still run.";
        }));
    }

    @PostMapping("/queues/{queue}/resume")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> resume(PageContext visit, @PathVariable String queue) {
        return PageRenderer.done(visit, visit.audit().of("resume " + queue, () -> {
            queues.resume(queue);
            return "Resumed " + queue + '.';
        }));
    }

    /** Takes only the lines that were edited, so that a form from before another's change does not undo it. */
    @PostMapping("/queues/{queue}/settings")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> changeSettings(PageContext visit, @PathVariable String queue) {
        return onForm(visit, queue, () -> {
            Map<String, String> set = new TreeMap<>();
            Set<String> cleared = new TreeSet<>();
            for (SettingsText.Line line : SettingsText.of(settings.of(queue), visit.caller())) {
                String typed = visit.field(line.name());
                boolean edited = !typed.equals(visit.field("was." + line.name()));
                if (edited && typed.isEmpty()) {
                    cleared.add(line.name());
                } else if (edited) {
                    set.put(line.name(), typed);
                }
            }
            if (set.isEmpty() && cleared.isEmpty()) {
                return PageRenderer.done(visit, "No setting was changed.");
            }
            QueueProperties given = SettingsText.read(queue, set, visit.caller(), settings.of(queue));
            List<String> losses = Confirmation.isGiven(visit) ? List.of() : losses(queue, given, cleared);
            if (!losses.isEmpty()) {
                return new Confirmation("Change the settings of " + queue + '?', losses, "Change settings").ask(visit);
            }

            return PageRenderer.done(visit, visit.audit().of(AuditLog.change(queue, set, cleared), () -> {
                visit.caller().masking().change(() -> queues.change(queue, new QueueChange(given, cleared, null)));
                return "Changed the settings for all replicas.";
            }));
        });
    }

    @PostMapping("/queues/{queue}/purge")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> purge(PageContext visit, @PathVariable String queue) {
        return onForm(visit, queue, () -> {
            Set<JobState> states = EnumSet.noneOf(JobState.class);
            visit.fields("state").forEach(state -> states.add(TextValues.value("state", state, JobState.class)));
            if (states.isEmpty()) {
                throw new ValidationException("Purge", "needs the states to delete. Tick at least one.");
            }
            if (!Confirmation.isGiven(visit)) {
                List<String> facts = new ArrayList<>();
                queues.count(queue, states)
                        .forEach((state, count) ->
                                facts.add("It deletes " + Formats.jobs(count, Formats.name(state)) + '.'));
                facts.add(
                        "Jobs that reach these states before you confirm go too, and jobs that run after them are cancelled. It cannot be undone.");
                return new Confirmation("Purge " + queue + '?', facts, "Purge").ask(visit);
            }
            return PageRenderer.done(
                    visit,
                    "/",
                    visit.audit()
                            .of(
                                    "purge %s of %s".formatted(queue, states),
                                    () -> "Deleted " + Formats.some(queues.purge(queue, states), "job") + " of " + queue
                                            + '.'));
        });
    }

    @PostMapping("/queues/{queue}/jobs")
    @RequiresScope(PRODUCE)
    ResponseEntity<byte[]> sendJob(PageContext visit, @PathVariable String queue) {
        return onForm(visit, queue, () -> {
            NewJob job = NewJob.of(queue, new RawValue(visit.field("payload")));
            Enqueued sent = visit.audit()
                    .of(
                            "send a test job to " + queue,
                            () -> enqueuer.enqueue(job, new Producer(visit.caller()::sees, Map.of())),
                            made -> "job " + made.id());
            return PageRenderer.done(visit, "/jobs/" + sent.id(), "Sent job " + sent.id() + '.');
        });
    }

    /** On bad input, shows the page again with all that was typed. */
    private ResponseEntity<byte[]> onForm(PageContext visit, String queue, Supplier<ResponseEntity<byte[]>> action) {
        pages.requireExisting(visit, queue);
        try {
            return action.get();
        } catch (ValidationException e) {
            visit.reject(e);
            return pages.queue(visit, queue);
        }
    }

    private List<String> losses(String queue, QueueProperties given, Set<String> cleared) {
        List<String> losses = new ArrayList<>();
        for (Age age : AGES) {
            Duration asked = age.given().apply(given);
            if (cleared.contains(age.name())
                    || (asked != null && asked.compareTo(age.inForce().apply(settings.of(queue))) < 0)) {
                queues.count(queue, age.states()).forEach((state, count) -> {
                    if (count > 0) {
                        losses.add("The new %s %s up to %s: those that are older than it."
                                .formatted(age.name(), age.effect(), Formats.jobs(count, Formats.name(state))));
                    }
                });
            }
        }
        return losses;
    }

    private record Age(
            String name,
            Function<QueueProperties, @Nullable Duration> given,
            Function<QueueSettings, Duration> inForce,
            String effect,
            Set<JobState> states) {}
}
