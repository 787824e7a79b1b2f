package dev.rowcall.internal.queue;

import dev.rowcall.Enqueued;
import dev.rowcall.NewJob;
import dev.rowcall.internal.store.Inserts;
import dev.rowcall.internal.store.Waiting;
import dev.rowcall.internal.wakeup.Signal;
import dev.rowcall.internal.wakeup.Signals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Checks new jobs and inserts them, in the caller's transaction. */
public final class Enqueuer {
    private final Core core;
    private final Inserts inserts;

    public Enqueuer(Core core) {
        this.core = core;
        this.inserts = new Inserts(core.host());
    }

    /** {@code visible} tests the queues of the jobs that it runs after. */
    public Enqueued enqueue(NewJob job, Predicate<String> visible) {
        return insert(List.of(check(job, job.queue(), Map.of())), visible).get(0);
    }

    public List<Enqueued> enqueueAll(List<NewJob> jobs, Predicate<String> visible) {
        List<Inserts.Row> checked = new ArrayList<>(jobs.size());
        for (NewJob job : jobs) {
            try {
                checked.add(check(job, job.queue(), Map.of()));
            } catch (BadInput e) {
                throw e.within("jobs[" + checked.size() + "]");
            }
        }
        return checked.isEmpty() ? List.of() : insert(checked, visible);
    }

    /** {@code jobOn} makes the job for a queue. */
    public List<Enqueued> publish(String topic, Function<String, NewJob> jobOn, Predicate<String> visible) {
        Map<String, String> stamp = Map.of("rowcall-topic", InputRules.name("topic", topic));
        List<String> subscribers = core.host().inTransaction(() -> inserts.subscribers(topic));
        if (subscribers.isEmpty()) {
            // So that a bad message is not first refused on the day that someone subscribes.
            checkParents(List.of(check(jobOn.apply(topic), topic, stamp)), visible);
            return List.of();
        }
        return insert(
                subscribers.stream()
                        .map(queue -> check(jobOn.apply(queue), queue, stamp))
                        .toList(),
                visible);
    }

    private Inserts.Row check(NewJob job, String queue, Map<String, String> reserved) {
        InputRules.queue(queue);
        PayloadJson.Written payload = core.json().write("payload", job.payload());
        Map<String, String> headers = InputRules.headers(job.headers());
        if (!reserved.isEmpty()) {
            headers = new HashMap<>(headers);
            headers.putAll(reserved);
        }
        return new Inserts.Row(
                queue,
                payload.json(),
                payload.bytes(),
                InputRules.priority(job.priority()),
                PayloadJson.writeHeaders(headers),
                job.runAt().map(time -> InputRules.time("runAt", time)).orElse(null),
                InputRules.duration("delay", job.delay()),
                InputRules.ties(job));
    }

    private List<Enqueued> insert(List<Inserts.Row> jobs, Predicate<String> visible) {
        checkParents(jobs, visible);
        Supplier<List<Enqueued>> insert = () -> {
            List<Enqueued> enqueued = new ArrayList<>(jobs.size());
            List<Waiting> waiting = new ArrayList<>(jobs.size());
            for (Inserts.Inserted job : inserts.insert(jobs)) {
                enqueued.add(job.enqueued());
                if (job.waiting() != null) {
                    waiting.add(job.waiting());
                }
            }
            core.signals().sendAfterCommit(Signal.of(waiting));
            if (waiting.size() < jobs.size()
                    && jobs.stream().anyMatch(job -> job.ties().blocks())) {
                Signals.afterCommit(core.unblocking()::soon);
            }
            return enqueued;
        };
        return jobs.size() == 1
                ? core.host().inOneStatement(insert)
                : core.host().inTransaction(insert);
    }

    /** It throws outside {@code inTransaction}, which would mark the caller's transaction for rollback. */
    private void checkParents(List<Inserts.Row> jobs, Predicate<String> visible) {
        Set<Long> parents = new LinkedHashSet<>();
        jobs.forEach(job -> parents.addAll(job.ties().after()));
        if (parents.isEmpty()) {
            return;
        }
        Map<Long, String> queues = core.host().inTransaction(() -> inserts.queuesOf(parents));
        for (long parent : parents) {
            String queue = queues.get(parent);
            if (queue == null || !visible.test(queue)) {
                throw new BadInput(
                        "after",
                        "names job " + parent
                                + ", which does not exist for this caller, has not committed, or is no longer kept.");
            }
        }
    }
}
