package dev.rowcall.faults.load;

import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.Station;
import dev.rowcall.faults.worker.Task;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Works a queue over HTTP. Now and then it releases a job, extends its claim, or walks away from it. */
record HttpConsumer(Calls calls, Journal journal) {
    void step(Random random) throws InterruptedException {
        String claims = "/queues/" + Station.EXPORTS.queue() + "/claims";
        for (JsonNode job : calls.list("POST", claims, Map.of("max", 3, "wait", "1s"), "jobs")
                .orElse(List.of())) {
            work(job, random);
        }
    }

    private void work(JsonNode job, Random random) throws InterruptedException {
        Task task = JsonMapper.shared().treeToValue(job.get("payload"), Task.class);
        int attempt = job.get("attempt").intValue();
        int whim = random.nextInt(100);
        if (whim < 3) {
            show(job, "extend", Map.of("visibility", "3s"));
        }
        long began;
        try (Journal.Entry run =
                journal.begin(List.of(new Journal.Call(job.get("id").longValue(), task.serial(), attempt)))) {
            began = run.began();
            Thread.sleep(task.millis());
        }
        if (attempt == 1 && (task.fate() == Task.Fate.FAILS_ONCE || task.fate() == Task.Fate.GIVES_UP_ONCE)) {
            show(job, "fail", Map.of("permanent", task.fate() == Task.Fate.GIVES_UP_ONCE));
        } else if (whim < 95) {
            show(job, "complete", Map.of("result", began));
        } else if (whim < 99) {
            show(job, "release", Map.of());
        }
    }

    /** Tries once more if there was no answer, as a client would. */
    private void show(JsonNode job, String action, Map<String, Object> fields) {
        Map<String, Object> body = new HashMap<>(fields);
        body.put("receipt", job.get("receipt"));
        String path = "/jobs/" + job.get("id") + '/' + action;
        if (Set.of(0, 503).contains(calls.post(path, body).status())) {
            calls.post(path, body);
        }
    }
}
