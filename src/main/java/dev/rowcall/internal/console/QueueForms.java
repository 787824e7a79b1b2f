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

/** Handles the forms on a queue's page. */
@RestController
final class QueueForms {
    /** Shortening one of these settings deletes or cancels jobs, so it needs a confirmation. */
    private static final List<RetentionSetting> RETENTION_SETTINGS = List.of(
            new RetentionSetting(
                    "keepSucceeded",
                    QueueProperties::keepSucceeded,
                    QueueSettings::keepSucceeded,
                    "deletes",
                    EnumSet.of(JobState.SUCCEEDED, JobState.CANCELLED)),
            new RetentionSetting(
                    "keepFailed",
                    QueueProperties::keepFailed,
                    QueueSettings::keepFailed,
                    "deletes",
                    EnumSet.of(JobState.FAILED)),
            new RetentionSetting(
                    "expireAfter",
                    QueueProperties::expireAfter,
                    QueueSettings::expireAfter,
                    "cancels",
                    EnumSet.of(JobState.SCHEDULED, JobState.BLOCKED, JobState.READY)));

    private final DefaultQueues queues;
    private final Enqueuer enqueuer;
    private final QueueSettingsCache settings;
    private final QueuePages pages;

    QueueForms(DefaultQueues queues, Enqueuer enqueuer, QueueSettingsCache settings, QueuePages pages) {
        this.queues = queues;
        this.enqueuer = enqueuer;
        this.settings = settings;
        this.pages = pages;
    }

    @PostMapping("/queues/{queue}/pause")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> pause(PageContext context, @PathVariable String queue) {
        return PageRenderer.runAudited(context, "pause " + queue, () -> {
            queues.pause(queue);
            return "Paused " + queue + ". Jobs that are claimed already still run.";
        });
    }

    @PostMapping("/queues/{queue}/resume")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> resume(PageContext context, @PathVariable String queue) {
        return PageRenderer.runAudited(context, "resume " + queue, () -> {
            queues.resume(queue);
            return "Resumed " + queue + '.';
        });
    }

    /** Applies only the edited fields, so that a stale form does not undo someone else's change. */
    @PostMapping("/queues/{queue}/settings")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> changeSettings(PageContext context, @PathVariable String queue) {
        return handleForm(context, queue, () -> {
            Map<String, String> set = new TreeMap<>();
            Set<String> cleared = new TreeSet<>();
            for (SettingsText.Line line : SettingsText.of(settings.of(queue), context.caller())) {
                String typed = context.field(line.name());
                boolean edited = !typed.equals(context.field("was." + line.name()));
                if (edited && typed.isEmpty()) {
                    cleared.add(line.name());
                } else if (edited) {
                    set.put(line.name(), typed);
                }
            }
            if (set.isEmpty() && cleared.isEmpty()) {
                return PageRenderer.redirect(context, "No setting was changed.");
            }
            QueueProperties given = SettingsText.read(queue, set, context.caller(), settings.of(queue));
            List<String> lossWarnings =
                    Confirmation.isConfirmed(context) ? List.of() : lossWarnings(queue, given, cleared);
            if (!lossWarnings.isEmpty()) {
                return new Confirmation("Change the settings of " + queue + '?', lossWarnings, "Change settings")
                        .ask(context);
            }

            return PageRenderer.runAudited(context, AuditLog.change(queue, set, cleared), () -> {
                context.caller().masking().change(() -> queues.change(queue, new QueueChange(given, cleared, null)));
                return "Changed the settings for all replicas.";
            });
        });
    }

    @PostMapping("/queues/{queue}/purge")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> purge(PageContext context, @PathVariable String queue) {
        return handleForm(context, queue, () -> {
            Set<JobState> states = EnumSet.noneOf(JobState.class);
            context.fields("state").forEach(state -> states.add(TextValues.value("state", state, JobState.class)));
            if (states.isEmpty()) {
                throw new ValidationException("Purge", "needs the states to delete. Tick at least one.");
            }
            if (!Confirmation.isConfirmed(context)) {
                List<String> facts = new ArrayList<>();
                queues.count(queue, states)
                        .forEach((state, count) ->
                                facts.add("It deletes " + Formats.jobs(count, Formats.name(state)) + '.'));
                facts.add(
                        "Jobs that reach these states before you confirm go too, and jobs that run after them are cancelled. It cannot be undone.");
                return new Confirmation("Purge " + queue + '?', facts, "Purge").ask(context);
            }
            String notice = context.audit()
                    .of(
                            "purge %s of %s".formatted(queue, states),
                            () -> "Deleted " + TextValues.plural(queues.purge(queue, states), "job") + " of " + queue
                                    + '.');
            return PageRenderer.redirect(context, "/", notice);
        });
    }

    @PostMapping("/queues/{queue}/jobs")
    @RequiresScope(PRODUCE)
    ResponseEntity<byte[]> sendJob(PageContext context, @PathVariable String queue) {
        return handleForm(context, queue, () -> {
            NewJob job = NewJob.of(queue, new RawValue(context.field("payload")));
            Enqueued sent = context.audit()
                    .of(
                            "send a test job to " + queue,
                            () -> enqueuer.enqueue(job, new Producer(context.caller()::sees, Map.of())),
                            enqueued -> "job " + enqueued.id());
            return PageRenderer.redirect(context, "/jobs/" + sent.id(), "Sent job " + sent.id() + '.');
        });
    }

    /** Runs the action. If the input is invalid, shows the page again with what the user typed. */
    private ResponseEntity<byte[]> handleForm(
            PageContext context, String queue, Supplier<ResponseEntity<byte[]>> action) {
        pages.requireExisting(context, queue);
        try {
            return action.get();
        } catch (ValidationException e) {
            context.reject(e);
            return pages.queue(context, queue);
        }
    }

    private List<String> lossWarnings(String queue, QueueProperties given, Set<String> cleared) {
        List<String> lossWarnings = new ArrayList<>();
        for (RetentionSetting setting : RETENTION_SETTINGS) {
            Duration requested = setting.given().apply(given);
            if (cleared.contains(setting.name())
                    || (requested != null
                            && requested.compareTo(setting.current().apply(settings.of(queue))) < 0)) {
                queues.count(queue, setting.states()).forEach((state, count) -> {
                    if (count > 0) {
                        lossWarnings.add("The new %s %s up to %s: those that are older than it."
                                .formatted(setting.name(), setting.effect(), Formats.jobs(count, Formats.name(state))));
                    }
                });
            }
        }
        return lossWarnings;
    }

    private record RetentionSetting(
            String name,
            Function<QueueProperties, @Nullable Duration> given,
            Function<QueueSettings, Duration> current,
            String effect,
            Set<JobState> states) {}
}
