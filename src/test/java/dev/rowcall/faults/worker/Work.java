package dev.rowcall.faults.worker;

import dev.rowcall.Job;
import dev.rowcall.Jobs;
import dev.rowcall.PermanentFailure;
import dev.rowcall.Snooze;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.JsonNode;

/** What every handler does: it notes its run, works, meets its job's fate, and writes its effect to the ledger. */
record Work(Journal journal, Path release, JdbcTemplate jdbc, Jobs jobs) {
    /** Returns the time at which the run began. */
    long perform(List<Job<JsonNode>> batch, boolean writes) throws InterruptedException {
        List<Journal.Call> calls = batch.stream()
                .map(job -> new Journal.Call(job.id(), task(job).serial(), job.attempt()))
                .toList();
        try (Journal.Entry run = journal.begin(calls)) {
            // First, so that every way of failing has something to roll back.
            if (writes) {
                write(batch, run.began());
            }
            for (Job<JsonNode> job : batch) {
                job.result(run.began());
                TimeUnit.MILLISECONDS.sleep(task(job).millis());
                meetFate(job);
            }
            return run.began();
        }
    }

    void write(List<Job<JsonNode>> batch, long began) {
        jdbc.update(
                "INSERT INTO ledger SELECT unnest(?::bigint[]), ?",
                batch.stream().mapToLong(Job::id).toArray(),
                began);
        batch.stream()
                .map(Work::task)
                .filter(task -> task.fate() == Task.Fate.FOLLOWS_UP)
                .forEach(task -> jobs.enqueue("audit", new Task(-task.serial(), 0, Task.Fate.SUCCEEDS)));
    }

    private void meetFate(Job<JsonNode> job) throws InterruptedException {
        Task.Fate fate = task(job).fate();
        boolean first = job.attempt() == 1;
        if (fate == Task.Fate.HALTS) {
            Runtime.getRuntime().halt(WorkerApplication.HALTED);
        } else if (fate == Task.Fate.WAITS) {
            while (!Files.exists(release)) {
                TimeUnit.MILLISECONDS.sleep(20);
            }
        } else if (fate == Task.Fate.HANGS_ONCE && first) {
            new CountDownLatch(1).await();
        } else if (fate == Task.Fate.SNOOZES_AT_RANDOM
                && ThreadLocalRandom.current().nextBoolean()) {
            throw new Snooze(Duration.ofMillis(50));
        } else if (fate == Task.Fate.GIVES_UP_ONCE && first) {
            throw new PermanentFailure("as ordered");
        } else if (fate == Task.Fate.ALWAYS_FAILS || (fate == Task.Fate.FAILS_ONCE && first)) {
            throw new IllegalStateException("as ordered");
        }
    }

    private static Task task(Job<JsonNode> job) {
        JsonNode payload = job.payload();
        return new Task(
                payload.path("serial").asLong(0),
                payload.path("millis").asInt(0),
                Task.Fate.valueOf(payload.path("fate").asString("SUCCEEDS")));
    }
}
