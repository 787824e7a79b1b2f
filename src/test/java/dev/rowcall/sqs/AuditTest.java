package dev.rowcall.sqs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class AuditTest extends DatabaseTest {
    private static final String WHO = "The key 'all' at 127.0.0.1 asked to ";

    private static List<String> lines(CapturedOutput log) {
        return log.getAll()
                .lines()
                .filter(line -> line.contains(WHO) && line.contains("dev.rowcall.audit"))
                .map(line ->
                        line.substring(line.indexOf(WHO) + WHO.length()).replaceAll("\\p{XDigit}{8}-[\\w-]{27}", "ID"))
                .toList();
    }

    @Test
    void everyAdminActionOfTheApiLeavesALine(CapturedOutput log) {
        Api api = api();
        app.enqueue("q", "private");

        api.post("/jobs/1/reschedule", "{'runAt': '2099-01-01T00:00:00Z'}").is(204);
        api.post("/jobs/1/cancel", "").is(204);
        api.post("/jobs/1/retry", "").is(204);
        api.post("/jobs/1/retry", "").is(409);
        api.patch("q", "{'paused': true}").is(200);
        api.patch("q", "{'maxAttempts': 3, 'timeout': null, 'topics': ['t']}").is(200);
        api.post("/queues/q/retry-failed", "{'errorType': 'Bounced'}").is(200);
        api.post("/queues/q/purge", "{'states': ['ready']}").is(200);
        api.start("PUT", "/schedules/s", "{'cron': '0 0 29 2 *', 'queue': 'q', 'payload': 'private'}")
                .join()
                .is(200);
        api.start("DELETE", "/schedules/s", "").join().is(204);
        api.start("DELETE", "/queues/q", "").join().is(204);
        app.console().press("Sign out");

        assertThat(lines(log))
                .containsExactly(
                        "reschedule job 1: It is due at 2099-01-01T00:00:00Z.",
                        "cancel the jobs [1]: Cancelled 1 job.",
                        "retry the jobs [1]: Retried 1 job.",
                        "retry the jobs [1]: Nothing was changed.",
                        "pause q: done",
                        "set {maxAttempts=3, topics=[t]} and clear [timeout] on q: done",
                        "retry the failed jobs of 'q' with the error type 'Bounced': Retried 0 jobs.",
                        "purge q of [READY]: Deleted 1 job of q.",
                        "put the schedule s, with '0 0 29 2 *' for the queue q: done",
                        "delete the schedule s: done",
                        "delete the queue q: done",
                        "sign in: done",
                        "sign out: done");
    }

    @Test
    void everyAdminActionOfSqsLeavesALine(CapturedOutput log) {
        Sqs sqs = closing(Sqs.of(api().app()));

        String letters = sqs.create("letters");
        sqs.create("letters");
        sqs.create("q", Sqs.redrive("letters", 1));
        sqs.set("q", "DelaySeconds=5");
        sqs.client().tagQueue(queue -> queue.queueUrl("q").tags(Map.of("a\nb", "private")));
        sqs.client().untagQueue(queue -> queue.queueUrl("q").tagKeys("a\nb"));
        app.queues().pause("letters");
        String task = sqs.client()
                .startMessageMoveTask(move -> move.sourceArn(Sqs.arn("letters")))
                .taskHandle();
        sqs.client().cancelMessageMoveTask(move -> move.taskHandle(task));
        sqs.client().purgeQueue(queue -> queue.queueUrl(letters));
        sqs.client().deleteQueue(queue -> queue.queueUrl("q"));

        assertThat(lines(log))
                .containsExactly(
                        "create the queue letters: done",
                        "create the queue q: done",
                        "set {DelaySeconds=5} and clear [] on q: done",
                        "tag q with the keys ['a?b']: done",
                        "untag q with the keys ['a?b']: done",
                        "move the jobs of letters to the queues that they came from: Started task ID.",
                        "cancel the move task ID of letters: done",
                        "purge letters of its unfinished jobs: done",
                        "delete the queue q: done");
    }
}
