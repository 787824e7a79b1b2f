package dev.rowcall.sqs;

import static dev.rowcall.fixture.Waits.eventually;
import static dev.rowcall.sqs.Sqs.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.DatabaseTest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.sqs.model.ListMessageMoveTasksResultEntry;
import software.amazon.awssdk.services.sqs.model.Message;

class MoveTasksTest extends DatabaseTest {
    private Sqs sqs;

    @BeforeEach
    void start() {
        sqs = closing(Sqs.of(api().app()));
    }

    private ListMessageMoveTasksResultEntry awaitTask(
            String source, Predicate<ListMessageMoveTasksResultEntry> condition) {
        Supplier<ListMessageMoveTasksResultEntry> latest = () -> sqs.client()
                .listMessageMoveTasks(list -> list.sourceArn(Sqs.arn(source)))
                .results()
                .get(0);
        eventually(() -> assertThat(latest.get()).matches(condition));
        return latest.get();
    }

    private List<String> idempotencyKeys() {
        return db.texts("SELECT id::text FROM rowcall.jobs WHERE finished_at IS NULL").stream()
                .map(id -> app.job(Long.parseLong(id)).idempotencyKey())
                .toList();
    }

    @Test
    void aTaskMovesTheMessagesWhoseVisibilityHasJustLapsed() {
        String letters = sqs.create("letters");
        String url = sqs.create("q", Sqs.redrive("letters", 1));
        sqs.client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn("letters")));
        assertThat(awaitTask("letters", task -> task.status().equals("COMPLETED"))
                        .approximateNumberOfMessagesMoved())
                .isZero();
        app.enqueueNumbers("q", 2);
        sqs.receive(url, request -> request.visibilityTimeout(0));
        assertThat(sqs.receive(letters)).hasSize(2);
        app.enqueueNumbers("q", 4);
        assertThat(sqs.receive(url)).hasSize(4);
        db.aging().lapseVisibilities();

        sqs.client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn("letters")));

        ListMessageMoveTasksResultEntry task =
                awaitTask("letters", latest -> latest.status().equals("COMPLETED"));
        assertThat(List.of(task.approximateNumberOfMessagesToMove(), task.approximateNumberOfMessagesMoved()))
                .containsOnly(6L);
        assertThat(db.jobs("queue = 'q' AND state = 'ready'")).isEqualTo(6);
    }

    @Test
    void eachMessageGoesBackToItsOwnSourceInOrderAsANewOne() {
        String letters = sqs.create("letters.fifo");
        List<String> urls = Stream.of("a.fifo", "b.fifo")
                .map(name -> sqs.create(name, Sqs.redrive("letters.fifo", 1)))
                .toList();
        List<Message> failed = new ArrayList<>();
        for (String url : urls) {
            sqs.sendInGroup(url, "g", "1", "2", "3");
            failed.addAll(sqs.receive(url, request -> request.visibilityTimeout(0)));
        }
        assertThat(sqs.attributes(letters)).containsEntry("ApproximateNumberOfMessages", "6");
        List<String> keys = idempotencyKeys();

        sqs.client()
                .startMessageMoveTask(
                        task -> task.sourceArn(Sqs.arn("letters.fifo")).maxNumberOfMessagesPerSecond(4));

        assertThat(awaitTask("letters.fifo", task -> task.status().equals("COMPLETED")))
                .extracting(
                        "approximateNumberOfMessagesMoved",
                        "approximateNumberOfMessagesToMove",
                        "taskHandle",
                        "destinationArn")
                .containsExactly(6L, 6L, null, null);
        assertThat(idempotencyKeys()).hasSize(6).containsExactlyInAnyOrderElementsOf(keys);
        for (String url : urls) {
            List<Message> back = sqs.receive(url);
            assertThat(Sqs.bodies(back)).containsExactly("1", "2", "3");
            assertThat(back)
                    .map(Message::messageId)
                    .doesNotContainAnyElementsOf(
                            failed.stream().map(Message::messageId).toList());
            assertThat(back.get(0).messageAttributes()).isEmpty();
            assertThat(back.get(0).attributesAsStrings())
                    .containsEntry("ApproximateReceiveCount", "1")
                    .doesNotContainKey("DeadLetterQueueSourceArn");
        }
        assertThat(sqs.receive(letters)).isEmpty();
    }

    @Test
    void aRedrivenJobRepeatsNoFinishedStep() {
        AtomicInteger charges = new AtomicInteger();
        AtomicBoolean isFixed = new AtomicBoolean();
        sqs.create("letters");
        app(NO_WORKER_LOG, "rowcall.queues.orders.dead-letter-queue=letters")
                .handler("orders", Integer.class, job -> {
                    job.result(job.steps().run("charge", Integer.class, charges::incrementAndGet));
                    if (!isFixed.get()) {
                        throw new PermanentFailure("no stock");
                    }
                })
                .start();
        app.enqueue("orders", 1);
        awaitJobs("queue = 'letters'", 1);
        isFixed.set(true);

        eventually(() -> sqs.client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn("letters"))));

        awaitJobs("queue = 'orders' AND state = 'succeeded'", 1);
        assertThat(charges).hasValue(1);
    }

    @Test
    void aTaskOutlivesItsReplicaAndACancelKeepsEachMessageOnce() {
        sqs.create("letters");
        sqs.create("q", Sqs.redrive("letters", 1));
        app.enqueueNumbers("letters", 1000);
        String handle = sqs.client()
                .startMessageMoveTask(task -> task.sourceArn(Sqs.arn("letters"))
                        .destinationArn(Sqs.arn("q"))
                        .maxNumberOfMessagesPerSecond(7))
                .taskHandle();
        app.close();
        long before = db.jobs("queue = 'q'");
        start();

        assertThat(awaitTask("letters", task -> task.approximateNumberOfMessagesMoved() > before)
                        .taskHandle())
                .isEqualTo(handle);
        long moved = sqs.client()
                .cancelMessageMoveTask(task -> task.taskHandle(handle))
                .approximateNumberOfMessagesMoved();

        awaitTask("letters", task -> task.status().equals("CANCELLED"));
        assertThat(db.jobs("queue = 'q'")).isEqualTo(moved);
        assertThat(db.texts("SELECT payload::text FROM rowcall.jobs WHERE state = 'ready'"))
                .hasSize(1000)
                .doesNotHaveDuplicates();
        refused(
                404,
                "ResourceNotFoundException",
                () -> sqs.client().cancelMessageMoveTask(task -> task.taskHandle(handle)));
    }

    @Test
    void aMessageWithNoSourceFailsATaskWithNoDestinationAndStays() {
        String letters = sqs.create("letters");
        sqs.create("q", Sqs.redrive("letters", 1));
        sqs.send(letters, "stray");

        sqs.client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn("letters")));

        assertThat(awaitTask("letters", task -> task.status().equals("FAILED")).failureReason())
                .isEqualTo("CouldNotDetermineMessageSource");
        assertThat(sqs.awaitOne(letters).attributesAsStrings()).containsEntry("ApproximateReceiveCount", "1");
    }

    @Test
    void aTaskWritesToNoQueueThatIsGoneOrIsNotItsKeys() {
        sqs.create("team-letters");
        sqs.create("team-a", Sqs.redrive("team-letters", 1));
        String secret = sqs.create("secret", Sqs.redrive("team-letters", 1));
        sqs.send(secret, "x");
        sqs.receive(secret, request -> request.visibilityTimeout(0));
        sqs.set(secret, "RedrivePolicy=");
        api("rowcall.http.keys.all.queues=team-*");

        closing(Sqs.of(app)).client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn("team-letters")));
        awaitTask("team-letters", task -> task.status().equals("FAILED"));
        sqs.client().deleteQueue(queue -> queue.queueUrl(secret));
        sqs.client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn("team-letters")));
        awaitTask("team-letters", task -> task.status().equals("FAILED"));

        assertThat(db.texts("SELECT queue FROM rowcall.jobs")).containsExactly("team-letters");
    }

    @Test
    void aTaskWaitsForAMessageThatIsDelayed() {
        String letters = sqs.create("letters");
        String url = sqs.create("q", Sqs.redrive("letters", 1));
        sqs.send(letters, "x", message -> message.delaySeconds(2));

        sqs.client()
                .startMessageMoveTask(task -> task.sourceArn(Sqs.arn("letters")).destinationArn(Sqs.arn("q")));

        assertThat(sqs.awaitOne(url).body()).isEqualTo("x");
    }
}
