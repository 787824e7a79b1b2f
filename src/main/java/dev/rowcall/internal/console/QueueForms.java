package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;
import static dev.rowcall.internal.config.ApiKey.Scope.PRODUCE;

import dev.rowcall.Enqueued;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.Enqueuer;
import dev.rowcall.internal.job.Producer;
import dev.rowcall.internal.model.ChosenJobs;
import dev.rowcall.internal.model.FormAnswer;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.queue.ActionPreviews;
import dev.rowcall.internal.queue.DefaultQueues;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.util.RawValue;

/** Handles the forms that pause, resume and purge a queue, and send it a test job. */
@RestController
final class QueueForms {

    private final DefaultQueues queues;
    private final Enqueuer enqueuer;
    private final ActionPreviews previews;
    private final FormActions actions;
    private final QueuePages pages;

    QueueForms(
            DefaultQueues queues, Enqueuer enqueuer, ActionPreviews previews, FormActions actions, QueuePages pages) {
        this.queues = queues;
        this.enqueuer = enqueuer;
        this.previews = previews;
        this.actions = actions;
        this.pages = pages;
    }

    @PostMapping("/queues/{queue}/pause")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> pause(PageContext context, @PathVariable String queue) {
        return actions.run(context, "pause " + queue, () -> {
            queues.pause(queue);
            return "Paused " + queue + ". Jobs that are claimed already still run.";
        });
    }

    @PostMapping("/queues/{queue}/resume")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> resume(PageContext context, @PathVariable String queue) {
        return actions.run(context, "resume " + queue, () -> {
            queues.resume(queue);
            return "Resumed " + queue + '.';
        });
    }

    @PostMapping("/queues/{queue}/purge")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> purge(PageContext context, @PathVariable String queue) {
        Set<JobState> states = EnumSet.noneOf(JobState.class);
        context.fields("state").forEach(state -> states.add(TextValues.value("state", state, JobState.class)));
        if (states.isEmpty()) {
            context.reject("state", "A purge needs the states to delete. Tick at least one.");
            return pages.queue(context, queue);
        }
        return actions.confirmAndRun(
                context,
                moment -> askToPurge(context, queue, states, moment),
                "purge %s of %s".formatted(queue, states),
                impact -> {
                    long deleted = queues.purge(queue, states, impact.moment());
                    return "Deleted " + TextValues.plural(deleted, "job") + " of " + queue + '.'
                            + impact.dependantsNotice();
                });
    }

    @PostMapping("/queues/{queue}/jobs")
    @RequiresScope(PRODUCE)
    ResponseEntity<byte[]> sendJob(PageContext context, @PathVariable String queue) {
        pages.requireExisting(context, queue);
        Supplier<FormAnswer> send = () -> {
            NewJob job = NewJob.of(queue, new RawValue(context.field("payload")));
            Enqueued sent = context.audit()
                    .of(
                            "send a test job to " + queue,
                            () -> enqueuer.enqueue(job, new Producer(context.caller()::sees, Map.of())),
                            enqueued -> "job " + enqueued.id());
            return new FormAnswer("/jobs/" + sent.id(), "Sent job " + sent.id() + '.');
        };
        return context.read("payload", () -> actions.runAndGo(context, send))
                .orElseGet(() -> pages.queue(context, queue));
    }

    private Confirmation askToPurge(PageContext context, String queue, Set<JobState> states, Moment moment) {
        Map<JobState, ChosenJobs> byState = previews.inStates(queue, states, moment, Duration.ZERO);
        Map<JobState, ChosenJobs> awaited = new HashMap<>(byState);
        awaited.remove(JobState.SUCCEEDED);
        Impact impact = Impact.of(moment, byState.values(), previews.dependants(awaited.values()));
        if (impact.jobs() == 0) {
            return Confirmation.needless(
                    moment, "Nothing was deleted, because " + queue + " has no job in those states.");
        }
        List<String> facts = new ArrayList<>();
        byState.forEach((state, jobs) -> facts.add("It deletes " + Formats.jobs(jobs, Formats.name(state)) + '.'));
        facts.addAll(impact.dependantsFact());
        if (states.contains(JobState.SUCCEEDED)) {
            facts.add("A succeeded job stays if another job still needs its result.");
        }
        facts.add("Jobs that arrive or change from now on are left alone. A purge cannot be undone.");
        return new Confirmation(
                        context,
                        "Purge %s of %s?".formatted(queue, impact.count(impact.jobs())),
                        facts,
                        "Purge",
                        impact)
                .keeping(Set.of("state"));
    }
}
