package dev.rowcall.internal.job;

import dev.rowcall.Enqueued;
import dev.rowcall.NewJob;
import dev.rowcall.internal.config.JobFields;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.ordering.Dependencies;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.EnqueueStore;
import dev.rowcall.internal.store.WaitingJob;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Validates new jobs and inserts them, in the caller's transaction. */
public final class Enqueuer {

    private final EnqueueStore store;
    private final HostDatabase host;
    private final PayloadCodec codec;
    private final Dependencies dependencies;
    private final Unblocker unblocker;
    private final Notifier notifier;
    private final QueueSettingsCache settings;
    private final ApplicationBeans application;
    private final Tracing tracing;
    private final CarriedContext context;
    private final DroppedMessages dropped;

    Enqueuer(
            EnqueueStore store,
            HostDatabase host,
            PayloadCodec codec,
            Dependencies dependencies,
            Unblocker unblocker,
            Notifier notifier,
            QueueSettingsCache settings,
            ApplicationBeans application,
            Tracing tracing,
            CarriedContext context,
            DroppedMessages dropped) {
        this.store = store;
        this.host = host;
        this.codec = codec;
        this.dependencies = dependencies;
        this.unblocker = unblocker;
        this.notifier = notifier;
        this.settings = settings;
        this.application = application;
        this.tracing = tracing;
        this.context = context;
        this.dropped = dropped;
    }

    public Enqueued enqueue(NewJob job, Producer producer) {
        return traced(job.queue(), producer, trace -> List.of(toRow(application.intercept(job), trace, producer)))
                .get(0);
    }

    public List<Enqueued> enqueueAll(List<NewJob> jobs, Producer producer) {
        if (jobs.isEmpty()) {
            return List.of();
        }
        return traced(jobs.get(0).queue(), producer, trace -> {
            List<EnqueueStore.Row> rows = new ArrayList<>(jobs.size());
            for (NewJob job : jobs) {
                try {
                    rows.add(toRow(application.intercept(job), trace, producer));
                } catch (ValidationException e) {
                    throw e.within("jobs[" + rows.size() + "]");
                }
            }
            return rows;
        });
    }

    /** Enqueues a job on each queue that subscribes to the topic. {@code jobOn} makes the job for a queue. */
    public List<Enqueued> publish(String topic, Function<String, NewJob> jobOn, Producer producer) {
        QueueNames.require("topic", topic);
        List<String> subscribers = host.write(() -> store.subscribers(topic, settings.subscribersHere(topic)));
        if (subscribers.isEmpty()) {
            // Validate anyway, or a bad message would first be refused on the day that a queue subscribes.
            dependencies.requireParents(List.of(toRow(jobOn.apply(topic), topic, Map.of(), producer)), producer.sees());
            dropped.count(topic);
            return List.of();
        }
        return traced(topic, producer, trace -> {
            Map<String, String> added = new HashMap<>(trace);
            added.put("rowcall-topic", topic);
            return subscribers.stream()
                    .map(queue -> toRow(application.intercept(jobOn.apply(queue)), queue, added, producer))
                    .toList();
        });
    }

    private List<Enqueued> traced(
            String destination, Producer producer, Function<Map<String, String>, List<EnqueueStore.Row>> jobs) {
        return tracing.enqueue(destination, producer.trace(), trace -> insert(jobs.apply(trace), producer.sees()));
    }

    private EnqueueStore.Row toRow(NewJob job, Map<String, String> added, Producer producer) {
        return toRow(job, job.queue(), added, producer);
    }

    /** The added headers do not count against the limits, and the job's own headers override them. */
    private EnqueueStore.Row toRow(NewJob job, String queue, Map<String, String> added, Producer producer) {
        QueueNames.require(queue);
        boolean isMessage = producer.sendsMessages();
        PayloadCodec.Payload payload = isMessage ? codec.writeMessage(job.payload()) : codec.writePayload(job);
        Map<String, String> headers = new HashMap<>(added);
        headers.putAll(payload.headers());
        if (!isMessage) {
            context.captureInto(headers);
        }
        headers.putAll(isMessage ? JobFields.storable(job.headers()) : JobFields.headers(job.headers()));
        return new EnqueueStore.Row(
                queue,
                payload.written().json(),
                payload.written().bytes(),
                JobFields.priority(job.priority()),
                PayloadCodec.writeHeaders(headers),
                job.runAt().map(time -> JobValidator.time("runAt", time)).orElse(null),
                JobValidator.duration("delay", job.delay()),
                JobValidator.constraints(job, isMessage));
    }

    private List<Enqueued> insert(List<EnqueueStore.Row> jobs, Predicate<String> visible) {
        dependencies.requireParents(jobs, visible);
        Supplier<List<Enqueued>> insert = () -> {
            List<Enqueued> enqueued = new ArrayList<>(jobs.size());
            List<WaitingJob> waiting = new ArrayList<>(jobs.size());
            for (EnqueueStore.Inserted job : store.insert(jobs)) {
                enqueued.add(job.enqueued());
                if (job.waiting() != null) {
                    waiting.add(job.waiting());
                }
            }
            notifier.announceAfterCommit(waiting);
            if (waiting.size() < jobs.size()
                    && jobs.stream().anyMatch(job -> job.constraints().blocks())) {
                AfterCommit.run(unblocker::trigger);
            }
            announceDeadlines(jobs);
            return enqueued;
        };
        return jobs.size() == 1 ? host.writeOneStatement(insert) : host.write(insert);
    }

    private void announceDeadlines(List<EnqueueStore.Row> jobs) {
        jobs.stream()
                .map(job -> job.constraints().expireAt())
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .map(first -> new Notification(Notification.Kind.DEADLINE, "-", first.getEpochSecond() * 1_000_000))
                .ifPresent(notification -> AfterCommit.run(() -> notifier.send(notification)));
    }
}
