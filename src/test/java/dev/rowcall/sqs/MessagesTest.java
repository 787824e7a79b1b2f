package dev.rowcall.sqs;

import static dev.rowcall.fixture.Waits.eventually;
import static dev.rowcall.sqs.Sqs.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Noise;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.sqs.model.BatchResultErrorEntry;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;
import software.amazon.awssdk.services.sqs.model.ReceiptHandleIsInvalidException;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchResponse;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchResultEntry;

/** Messages are jobs: whichever way one goes in, it can come out by any other. */
class MessagesTest extends DatabaseTest {
    private Sqs sqs;

    private void start(AppBuilder host) {
        sqs = closing(Sqs.of(host.with(Api.ENABLED).web().start()));
    }

    record Order(long number) {}

    @Test
    void aBodyComesBackByteForByteWhetherItIsJsonOrNot() {
        start(app());
        String url = sqs.create("q", "VisibilityTimeout=43200");
        List<String> samples = List.of(
                " { \"b\" : 1.10, \"b\":9007199254740993 }\r\n",
                "\"quoted\"",
                "plain",
                "null",
                "1e400",
                "[1,]",
                "{} {}",
                " ",
                "\ufeff{}",
                "{\"nul\": \"\\u0000\\ud800\"}",
                "[".repeat(300) + "]".repeat(300),
                "9".repeat(2000),
                "zoë \ud83d\ude00 <a>&\t\\",
                "\u2003\"x\"",
                "{\"a\":\"\t\"}");
        Random random = new Random(Noise.SEED);

        Stream.concat(
                        samples.stream(),
                        Stream.generate(() -> Noise.damaged(random, samples))
                                .filter(body -> body.matches("[^\\x00\\p{Cs}]+"))
                                .limit(100L * Noise.EFFORT))
                .forEach(body -> {
                    sqs.send(url, body);
                    assertThat(sqs.awaitOne(url).body()).isEqualTo(body);
                });
    }

    @Test
    void aHandlerGetsAMessageWithItsAttributesAsHeadersAndBothShowInTheConsoleAndTheMeters() {
        start(app().transactional(
                        "orders",
                        Order.class,
                        job -> job.result(job.payload().number() + job.headers().get("shop")))
                .handler("notes", String.class, job -> job.result(job.payload())));

        String id = sqs.send(
                        sqs.create("orders"),
                        "{\"number\": 7}",
                        message -> message.messageAttributes(Map.of("shop", Sqs.text("berlin"))))
                .messageId();
        sqs.send("notes", "not JSON");

        long job = UUID.fromString(id).getLeastSignificantBits() & Long.MAX_VALUE;
        assertThat(app.awaitState(job, JobState.SUCCEEDED).result(String.class)).isEqualTo("7berlin");
        awaitJobs("result::text = '\"not JSON\"'", 1);
        assertThat(app.console().open("/jobs/" + job).text("main")).contains("berlin");
        eventually(() -> assertThat(app.runs("orders", "succeeded")).isOne());
    }

    @Test
    void theConsoleFindsAMessageAndItsDeadLetterByTheMessageId() {
        start(app());
        sqs.create("letters");
        String url = sqs.create("q", Sqs.redrive("letters", 1));
        String search = "/find?q=" + sqs.send(url, "x").messageId().toUpperCase(Locale.ROOT);
        ConsoleUser user = app.console();
        assertThat(user.open(search).text("h1")).startsWith("Job #1 on q");

        sqs.receive(url, request -> request.visibilityTimeout(0));

        assertThat(user.open(search).text("h1")).startsWith("Job #2 on letters");
        assertThat(user.open("/find?q=%231").text("h1")).startsWith("Job #2 on letters");
        assertThat(user.open("/failures").follow("letters").text("tbody")).startsWith("#2 letters");

        sqs.client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn("letters")));
        app.awaitState(2, JobState.SUCCEEDED);
        assertThat(user.open(search).follow("a new job").text("tbody")).startsWith("#3 q ready");
    }

    @Test
    void aJobFromATransactionOrFromSqlWakesALongPollAndItsDeleteCompletesIt() {
        start(app(NO_POLLING));
        String url = sqs.create("orders");
        CompletableFuture<Message> waiting = CompletableFuture.supplyAsync(() -> sqs.awaitOne(url));
        new Api(app).awaitWaiting(1);

        app.inTransaction(tx -> {
            app.enqueue("orders", new Order(1));
            tx.setRollbackOnly();
        });
        app.inTransaction(tx -> app.jobs()
                .enqueue(NewJob.of("orders", new Order(2))
                        .header("shop", "berlin")
                        .header("empty", "")));

        Message message = waiting.join();
        assertThat(message.body()).isEqualTo("{\"number\":2}");
        assertThat(message.messageAttributes()).isEqualTo(Map.of("shop", Sqs.text("berlin")));
        sqs.delete(url, message);
        sqs.delete(url, message);
        assertThat(db.jobs("state = 'succeeded'")).isOne();
        assertThat(app.runs("orders", "succeeded")).isOne();
        db.number("SELECT rowcall.enqueue('orders', to_json('a text'::text))");
        assertThat(sqs.awaitOne(url).body()).isEqualTo("a text");
    }

    @Test
    void attributesKeepTheirTypesAndMayBeLarge() {
        start(app());
        String url = sqs.create("q");
        Map<String, MessageAttributeValue> attributes = Map.of(
                "count",
                Sqs.attribute("Number.java.lang.Integer", "007"),
                "größe",
                Sqs.attribute("String.x", "ß"),
                "n".repeat(256),
                Sqs.text("v".repeat(500_000)),
                "raw",
                MessageAttributeValue.builder()
                        .dataType("Binary.gif")
                        .binaryValue(SdkBytes.fromByteArray(new byte[] {0, -1, 7}))
                        .build());

        sqs.send(url, "x", message -> message.messageAttributes(attributes));

        Message message = sqs.awaitOne(url);
        assertThat(message.messageAttributes()).isEqualTo(attributes);
        assertThat(message.attributesAsStrings())
                .containsEntry("SenderId", "all")
                .containsEntry("ApproximateReceiveCount", "1");
        assertThat(Long.parseLong(message.attributesAsStrings().get("SentTimestamp")))
                .isEqualTo(app.job(1).createdAt().toEpochMilli());
        assertThat(sqs.send(url, "x", sent -> sent.messageAttributes(Map.of("Foo", Sqs.text("Bar"))))
                        .md5OfMessageAttributes())
                .isEqualTo("ae7155c6026991b6d54b11589678bf9c");
        assertThat(sqs.client()
                        .receiveMessage(request -> request.queueUrl(url))
                        .messages()
                        .get(0))
                .matches(bare -> !bare.hasAttributes() && !bare.hasMessageAttributes());
    }

    @Test
    void inputOutsideTheLimitsIsRefusedAndInABatchFailsAlone() {
        start(app());
        String url = sqs.create("q", "MaximumMessageSize=1024");
        for (String name :
                List.of("AWS.x", "amazon.x", ".x", "x.", "x..y", "a b", "n".repeat(257), "Rowcall-source-queue")) {
            refused(
                    Sqs.INVALID,
                    () -> sqs.send(url, "x", message -> message.messageAttributes(Map.of(name, Sqs.text("v")))));
        }
        for (MessageAttributeValue value : List.of(
                Sqs.attribute("Text", "v"),
                Sqs.attribute("Number", "1,5"),
                Sqs.attribute("Binary", "v"),
                Sqs.text("\0"))) {
            refused(Sqs.INVALID, () -> sqs.send(url, "x", message -> message.messageAttributes(Map.of("k", value))));
        }
        refused(Sqs.INVALID, () -> sqs.send(url, "x", message -> message.messageDeduplicationId("d")));
        refused(Sqs.OWN + "EmptyBatchRequest", () -> sqs.sendBatch(url));
        refused(
                Sqs.OWN + "BatchEntryIdsNotDistinct",
                () -> sqs.sendBatch(url, Sqs.entry("a", "x"), Sqs.entry("a", "y")));

        SendMessageBatchResponse answer = sqs.sendBatch(
                url,
                Sqs.entry("a", "one"),
                Sqs.entry("b", "\1"),
                Sqs.entry("c", "x".repeat(1025)),
                Sqs.entry("d", "x").delaySeconds(901),
                Sqs.entry("e", "two"));

        assertThat(answer.successful()).map(SendMessageBatchResultEntry::id).containsExactly("a", "e");
        assertThat(answer.failed())
                .allMatch(BatchResultErrorEntry::senderFault)
                .map(failed -> failed.id() + failed.code())
                .containsExactly("bInvalidMessageContents", "c" + Sqs.INVALID, "d" + Sqs.INVALID);
        assertThat(Sqs.bodies(sqs.receive(url))).containsExactly("one", "two");
    }

    @Test
    void aDelayIsTheMessagesOrElseTheQueuesAndRetentionEndsAMessage() {
        start(app());
        String url = sqs.create("q", "DelaySeconds=900", "MessageRetentionPeriod=60");
        sqs.send(url, "late");
        sqs.send(url, "soon", message -> message.delaySeconds(1));
        sqs.send(url, "old", message -> message.delaySeconds(0));
        long old = db.number("SELECT id FROM rowcall.jobs WHERE payload::text = '\"old\"'");
        db.aging().ageJobs(Duration.ofSeconds(61), old);

        assertThat(sqs.awaitOne(url).body()).isEqualTo("soon");
        assertThat(sqs.attributes(url)).containsEntry("ApproximateNumberOfMessagesDelayed", "1");
        assertThat(db.jobs("run_at = created_at + interval '1 second' AND started_at >= run_at"))
                .isOne();
    }

    @Test
    void aHandleIsGoodUntilItsMessageIsReceivedAgain() {
        start(app());
        String url = sqs.create("q");
        sqs.send(url, "x");
        Message first = sqs.awaitOne(url);
        sqs.changeVisibility(url, first, 0);
        sqs.changeVisibility(url, first, 600);
        assertThat(sqs.receive(url)).isEmpty();
        sqs.changeVisibility(url, first, 0);
        Message second = sqs.receive(url).get(0);
        assertThat(second.attributesAsStrings()).containsEntry("ApproximateReceiveCount", "2");

        sqs.delete(url, first);
        assertThat(db.jobs("state = 'running'")).isOne();
        assertThat(refused(404, "ReceiptHandleIsInvalid", () -> sqs.delete(sqs.create("other"), second)))
                .isInstanceOf(ReceiptHandleIsInvalidException.class);
        db.aging().ageAttempts(Duration.ofHours(1));
        var changed = sqs.client()
                .changeMessageVisibilityBatch(batch -> batch.queueUrl(url)
                        .entries(
                                entry -> entry.id("superseded")
                                        .receiptHandle(first.receiptHandle())
                                        .visibilityTimeout(5),
                                entry -> entry.id("garbage")
                                        .receiptHandle("garbage")
                                        .visibilityTimeout(5),
                                entry -> entry.id("good")
                                        .receiptHandle(second.receiptHandle())
                                        .visibilityTimeout(39_000)));
        assertThat(changed.failed())
                .map(failed -> failed.id() + failed.code())
                .containsExactlyInAnyOrder("superseded" + Sqs.INVALID, "garbageReceiptHandleIsInvalid");
        assertThat(changed.successful()).hasSize(1);
        refused(Sqs.INVALID, () -> sqs.changeVisibility(url, second, 40_000));

        var deleted = sqs.client()
                .deleteMessageBatch(batch -> batch.queueUrl(url)
                        .entries(
                                entry -> entry.id("garbage").receiptHandle("garbage"),
                                entry -> entry.id("good").receiptHandle(second.receiptHandle())));
        assertThat(deleted.successful()).map(entry -> entry.id()).containsExactly("good");
        refused(Sqs.INVALID, () -> sqs.changeVisibility(url, second, 5));
    }

    @Test
    void aStandardQueuesGroupsTakeTurns() {
        start(app());
        String url = sqs.create("q");
        IntStream.range(0, 20).forEach(n -> sqs.send(url, "noisy", message -> message.messageGroupId("a")));
        sqs.send(url, "quiet", message -> message.messageGroupId("b"));

        assertThat(Sqs.bodies(sqs.receive(url, request -> request.maxNumberOfMessages(3))))
                .containsExactly("noisy", "quiet", "noisy");
    }
}
