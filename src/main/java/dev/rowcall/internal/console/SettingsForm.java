package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.AuditLog;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.SettingsText;
import dev.rowcall.internal.model.ChosenJobs;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.queue.ActionPreviews;
import dev.rowcall.internal.queue.DefaultQueues;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Handles the form that overrides a queue's settings. */
@RestController
final class SettingsForm {

    /** Shortening one of these settings deletes or cancels jobs, so it needs a confirmation. */
    private static final List<RetentionSetting> RETENTION_SETTINGS = List.of(
            new RetentionSetting(
                    "keepSucceeded",
                    QueueSettings::keepSucceeded,
                    "deletes",
                    EnumSet.of(JobState.SUCCEEDED, JobState.CANCELLED)),
            new RetentionSetting("keepFailed", QueueSettings::keepFailed, "deletes", EnumSet.of(JobState.FAILED)),
            new RetentionSetting(
                    "expireAfter",
                    QueueSettings::expireAfter,
                    "cancels",
                    EnumSet.of(JobState.SCHEDULED, JobState.BLOCKED, JobState.READY)));

    private final DefaultQueues queues;
    private final QueueSettingsCache settings;
    private final ActionPreviews previews;
    private final FormActions actions;
    private final QueuePages pages;

    SettingsForm(
            DefaultQueues queues,
            QueueSettingsCache settings,
            ActionPreviews previews,
            FormActions actions,
            QueuePages pages) {
        this.queues = queues;
        this.settings = settings;
        this.previews = previews;
        this.actions = actions;
        this.pages = pages;
    }

    /** Applies only the edited fields, so that a stale form does not undo someone else's change. */
    @PostMapping("/queues/{queue}/settings")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> changeSettings(PageContext context, @PathVariable String queue) {
        pages.requireExisting(context, queue);
        QueueSettings current = settings.of(queue);
        Map<String, String> set = new LinkedHashMap<>();
        Set<String> cleared = new LinkedHashSet<>();
        for (String name : QueueSettings.DEFINITIONS.keySet()) {
            String typed = context.field(name);
            boolean edited = !typed.equals(context.field("was." + name));
            if (edited && typed.isEmpty()) {
                cleared.add(name);
            } else if (edited && isValid(context, queue, name, current)) {
                set.put(name, typed);
            }
        }
        try {
            QueueChange change =
                    new QueueChange(SettingsText.read(queue, set, context.caller(), current), cleared, null);
            queues.check(queue, change);
            if (context.problems().isEmpty()) {
                return apply(context, new Edit(queue, set, change, current, settings.configured(queue)));
            }
        } catch (ValidationException e) {
            context.reject(e.field().split("\\.", 2)[0], String.valueOf(e.getMessage()));
        }
        return pages.queue(context, queue);
    }

    private static boolean isValid(PageContext context, String queue, String name, QueueSettings current) {
        try {
            return context.read(
                            name,
                            () -> SettingsText.read(
                                    queue, Map.of(name, context.field(name)), context.caller(), current))
                    .isPresent();
        } catch (ApiException forbiddenName) {
            context.reject(name, String.valueOf(forbiddenName.getBody().getDetail()));
            return false;
        }
    }

    private ResponseEntity<byte[]> apply(PageContext context, Edit edit) {
        if (edit.names().isEmpty()) {
            return PageRenderer.redirect(context, "No setting was changed.");
        }
        String description =
                AuditLog.change(edit.queue(), edit.set(), edit.change().cleared());
        Supplier<String> change = () -> {
            context.caller().masking().change(() -> queues.change(edit.queue(), edit.change()));
            return "Changed the settings for all replicas: " + String.join("; ", edit.asRead(context.caller(), "is"))
                    + '.';
        };
        List<RetentionSetting> shortened = RETENTION_SETTINGS.stream()
                .filter(setting -> edit.after(setting).compareTo(setting.value().apply(edit.current())) < 0)
                .toList();
        return shortened.isEmpty()
                ? actions.run(context, description, change)
                : actions.confirmAndRun(
                        context, moment -> ask(context, edit, shortened, moment), description, impact -> change.get());
    }

    private Confirmation ask(PageContext context, Edit edit, List<RetentionSetting> shortened, Moment moment) {
        List<String> facts = new ArrayList<>(edit.asRead(context.caller(), "becomes").stream()
                .map(value -> value + '.')
                .toList());
        List<ChosenJobs> all = new ArrayList<>();
        long dependants = 0;
        for (RetentionSetting setting : shortened) {
            Collection<ChosenJobs> older = previews.inStates(
                            edit.queue(), setting.states(), moment, edit.after(setting))
                    .values();
            boolean cancels = setting.effect().equals("cancels");
            Impact impact = Impact.of(moment, older, cancels ? previews.dependants(older) : 0);
            facts.add("The new %s %s %s now, and from then on every job that reaches that age.%s"
                    .formatted(
                            setting.name(),
                            setting.effect(),
                            impact.count(impact.jobs()),
                            cancels ? "" : " A job stays while its group or a job that runs after it needs it."));
            facts.addAll(impact.dependantsFact());
            all.addAll(older);
            dependants += impact.dependants();
        }
        return new Confirmation(
                        context,
                        "Change the settings of " + edit.queue() + '?',
                        facts,
                        "Change settings",
                        Impact.of(moment, all, dependants))
                .keeping(edit.names());
    }

    /**
     * A valid form.
     *
     * @param set the values as they were typed
     * @param configured the settings that a cleared field goes back to
     */
    private record Edit(
            String queue,
            Map<String, String> set,
            QueueChange change,
            QueueSettings current,
            QueueSettings configured) {

        List<String> names() {
            return Stream.concat(set.keySet().stream(), change.cleared().stream())
                    .toList();
        }

        Duration after(RetentionSetting setting) {
            return setting.value()
                    .apply(change.cleared().contains(setting.name()) ? configured : current.with(change.set()));
        }

        /** Gives "expireAfter is 7 days" for each edited setting. */
        List<String> asRead(Caller caller, String verb) {
            return Stream.concat(
                            SettingsText.of(current.with(change.set()), caller).stream()
                                    .filter(line -> set.containsKey(line.name())),
                            SettingsText.of(configured, caller).stream()
                                    .filter(line -> change.cleared().contains(line.name())))
                    .map(line -> "%s %s %s"
                            .formatted(
                                    line.name(),
                                    verb,
                                    line.isDuration() ? Formats.spelledOut(line.value()) : line.value()))
                    .toList();
        }
    }

    private record RetentionSetting(
            String name, Function<QueueSettings, Duration> value, String effect, Set<JobState> states) {}
}
