package dev.rowcall.internal.job;

import static java.util.Objects.requireNonNull;

import dev.rowcall.Enqueued;
import dev.rowcall.JobInterceptor;
import dev.rowcall.NewJob;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.ordering.Dependencies;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.EnqueueStore;
import dev.rowcall.internal.store.WaitingJob;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
        this.dropped = dropped;
    }

    public Enqueued enqueue(NewJob job, Producer producer) {
        return traced(job.queue(), producer, trace -> List.of(toRow(intercepted(job), trace, producer)))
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
                    rows.add(toRow(intercepted(job), trace, producer));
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
                    .map(queue -> toRow(intercepted(jobOn.apply(queue)), queue, added, producer))
                    .toList();
        });
    }

    private List<Enqueued> traced(
            String destination, Producer producer, Function<Map<String, String>, List<EnqueueStore.Row>> jobs) {
        return tracing.enqueue(destination, producer.trace(), trace -> insert(jobs.apply(trace), producer.sees()));
    }

    private NewJob intercepted(NewJob given) {
        NewJob job = given;
        for (JobInterceptor interceptor : application.interceptors()) {
            job = requireNonNull(
                    interceptor.onEnqueue(job),
                    () -> interceptor.getClass().getName() + ".onEnqueue returned null. Return a job, or throw.");
        }
        return job;
    }

    private EnqueueStore.Row toRow(NewJob job, Map<String, String> added, Producer producer) {
        return toRow(job, job.queue(), added, producer);
    }

    /** The added headers do not count against the limits, and the job's own headers override them. */
    private EnqueueStore.Row toRow(NewJob job, String queue, Map<String, String> added, Producer producer) {
        QueueNames.require(queue);
        boolean isMessage = producer.sendsMessages();
        PayloadCodec.Written payload =
                isMessage ? codec.writeMessage(job.payload()) : codec.write("payload", job.payload());
        Map<String, String> headers =
                isMessage ? JobValidator.storable(job.headers()) : JobValidator.headers(job.headers());
        if (!added.isEmpty()) {
            headers = new HashMap<>(added);
            headers.putAll(job.headers());
        }
        return new EnqueueStore.Row(
                queue,
                payload.json(),
                payload.bytes(),
                JobValidator.priority(job.priority()),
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
            return enqueued;
        };
        return jobs.size() == 1 ? host.writeOneStatement(insert) : host.write(insert);
    }
}
