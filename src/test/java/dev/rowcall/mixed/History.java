package dev.rowcall.mixed;

import dev.rowcall.NewJob;
import dev.rowcall.fixture.TestDatabase;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/** What producers, handlers and the operator saw, in the order of one counter. It checks the promises against that. */
final class History {
    static final int CAP = 3;

    final Queue<Sent> sent = new ConcurrentLinkedQueue<>();
    final Queue<Run> runs = new ConcurrentLinkedQueue<>();

    /** Jobs that the operator tried to cancel. Their handlers may outlast them, and a retry puts them out of order. */
    final Set<Long> cancelled = ConcurrentHashMap.newKeySet();

    private final AtomicLong clock = new AtomicLong();
    private final Set<String> violations = new TreeSet<>();

    /** An enqueue that created a job, between the start and the end of its transaction. */
    record Sent(long id, String queue, NewJob job, long began, long ended) {}

    record Run(long id, String queue, long began, long ended, boolean failedForGood) {}

    long now() {
        return clock.incrementAndGet();
    }

    /** The violations, each starting with the name of its rule. */
    Set<String> check(TestDatabase db) {
        Set<Long> committed = Set.copyOf(db.jdbc().queryForList("SELECT id FROM produced", Long.class));
        Map<Long, List<Run>> runsById = runs.stream().collect(Collectors.groupingBy(Run::id));
        List<Sent> kept =
                sent.stream().filter(job -> committed.contains(job.id())).toList();
        sent.stream()
                .filter(job -> !committed.contains(job.id()) && runsById.containsKey(job.id()))
                .forEach(job -> violations.add("rollback: job " + job.id() + " ran"));
        checkStored(db);
        checkLimit();
        for (Sent job : kept) {
            List<Run> own = runsById.getOrDefault(job.id(), List.of());
            for (long parent : job.job().parents()) {
                if (!own.isEmpty() && first(own) < last(runsById.getOrDefault(parent, List.of()))) {
                    violations.add(
                            "dependency: job %d began before its parent %d had ended".formatted(job.id(), parent));
                }
            }
            kept.stream()
                    .filter(other -> other != job
                            && other.queue().equals(job.queue())
                            && !cancelled.contains(job.id())
                            && !own.isEmpty())
                    .forEach(other -> checkPair(job, own, other, runsById.getOrDefault(other.id(), List.of())));
        }
        return violations;
    }

    private void checkPair(Sent job, List<Run> own, Sent other, List<Run> others) {
        boolean sameGroup = job.job().group().isPresent()
                && job.job().group().equals(other.job().group());
        boolean sameDebounce = job.job().debounce().isPresent()
                && job.job().debounce().equals(other.job().debounce());
        if ((sameGroup || sameDebounce)
                && own.stream()
                        .anyMatch(run -> others.stream()
                                .anyMatch(next -> run.began() < next.began() && next.began() < run.ended()))) {
            violations.add("overlap: job %d began while job %d ran".formatted(other.id(), job.id()));
        }
        // A job with parents may have been cancelled with one of them, and retried.
        boolean uninterrupted = job.job().parents().isEmpty() && job.ended() < other.began();
        if (sameGroup && uninterrupted && !others.isEmpty() && first(others) < last(own)) {
            violations.add("order: job %d began before job %d had ended".formatted(other.id(), job.id()));
        }
        if (job.job().unique().isPresent()
                && job.job().unique().equals(other.job().unique())
                && uninterrupted
                && own.stream().noneMatch(Run::failedForGood)
                && other.ended() < last(own)) {
            violations.add("uniqueness: job %d was made while job %d was unfinished".formatted(other.id(), job.id()));
        }
    }

    private void checkLimit() {
        List<Run> capped = runs.stream()
                .filter(run -> run.queue().equals("capped") && !cancelled.contains(run.id()))
                .toList();
        capped.stream()
                .filter(run -> capped.stream()
                                .filter(other -> other.began() <= run.began() && run.began() < other.ended())
                                .count()
                        > CAP)
                .forEach(run -> violations.add("limit: job " + run.id() + " began past the cap"));
    }

    private void checkStored(TestDatabase db) {
        Map.of(
                        "stranded", "SELECT id FROM rowcall.jobs WHERE finished_at IS NULL",
                        "lost", "SELECT id FROM produced EXCEPT SELECT id FROM rowcall.jobs",
                        "effect", """
                        SELECT id FROM rowcall.jobs LEFT JOIN ledger ON entry = id WHERE queue <> 'heard'
                        GROUP BY id, state HAVING count(entry) <> (state = 'succeeded')::int
                        """,
                        "event", """
                        SELECT id FROM rowcall.jobs job LEFT JOIN (SELECT (payload ->> 'jobId')::bigint AS about FROM rowcall.jobs WHERE queue = 'heard') e
                        ON about = id WHERE queue = 'capped' GROUP BY id, state HAVING count(about) <> (state = 'succeeded')::int
                        """,
                        "topic",
                                "SELECT min(id) FROM rowcall.jobs WHERE headers ->> 'rowcall-topic' = 'both' GROUP BY payload::text HAVING count(DISTINCT queue) <> 2")
                .forEach((rule, query) -> db.texts(query).forEach(id -> violations.add(rule + ": job " + id)));
    }

    private static long first(List<Run> runs) {
        return runs.stream().mapToLong(Run::began).min().orElseThrow();
    }

    private static long last(List<Run> runs) {
        return runs.stream().mapToLong(Run::ended).max().orElse(Long.MAX_VALUE);
    }
}
