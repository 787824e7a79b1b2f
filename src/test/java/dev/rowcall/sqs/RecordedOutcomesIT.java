package dev.rowcall.sqs;

import static dev.rowcall.sqs.Sqs.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.rowcall.fixture.ChildProcess;
import dev.rowcall.fixture.Http;
import dev.rowcall.fixture.TestDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeValue;
import software.amazon.awssdk.services.sqs.model.PurgeQueueInProgressException;
import software.amazon.awssdk.services.sqs.model.QueueDoesNotExistException;
import software.amazon.awssdk.services.sqs.model.ResourceNotFoundException;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchRequestEntry;

/** What Amazon SQS was recorded to answer, by LocalStack's test suite. The AWS SDK asks the packaged service for the same. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RecordedOutcomesIT {
    private static final int MIB = 1 << 20;

    private final TestDatabase db = new TestDatabase();
    private final AtomicInteger names = new AtomicInteger();
    private ChildProcess service;
    private String address;
    private Sqs sqs;
    private String url;

    @BeforeAll
    void startService() throws IOException {
        service = new ChildProcess(
                Path.of("."),
                Stream.concat(
                                Stream.of("-jar", System.getProperty("jar.prefix") + "-exec.jar", "--server.port=0"),
                                db.properties().stream().map(property -> "--" + property))
                        .toList());
        address = Pattern.compile("http://localhost:\\d+")
                .matcher(service.awaitOutput("Rowcall is ready").output())
                .results()
                .findFirst()
                .orElseThrow()
                .group();
        sqs = Sqs.at(address, "with no key configured", "any credentials pass");
    }

    @BeforeEach
    void createQueue() {
        url = sqs.create(name());
    }

    @AfterAll
    void stopService() throws InterruptedException {
        sqs.close();
        service.close();
        db.close();
    }

    private String name() {
        return "q" + names.incrementAndGet();
    }

    @Test
    void theServiceAnswersAtItsRootAndUnderItsPathWithUrlsToMatch() {
        String queue = name();
        assertThat(sqs.create(queue)).isEqualTo(address + "/000000000000/" + queue);
        try (Sqs underPath = Sqs.at(address + "/sqs", "any", "any")) {
            assertThat(underPath.create(queue)).isEqualTo(address + "/sqs/000000000000/" + queue);
        }
        String[] send = {"X-Amz-Target", "AmazonSQS.SendMessage"};

        Http.call("POST", address + "/123456789012/" + queue, "{\"MessageBody\": \"x\"}", send)
                .join()
                .is(200);

        assertThat(sqs.awaitOne(queue).body()).isEqualTo("x");
        assertThat(Http.call("POST", address + "/", "Action=ListQueues")
                        .join()
                        .is(400)
                        .body())
                .contains("Query protocol");
        assertThat(Http.call("GET", address + "/", "").join().is(303).headers().get("location"))
                .containsExactly("console");
        Http.call("POST", url, "{\"MessageBody\": \"x\"}", send[0], send[1], "Origin", "https://elsewhere.example")
                .join()
                .is(403);
    }

    @Test
    void aMalformedTaskHandleIsAnInvalidParameter() {
        for (String handle : List.of("foobared", "aGVsbG8gd29ybGQ")) {
            refused(Sqs.INVALID, () -> sqs.client().cancelMessageMoveTask(task -> task.taskHandle(handle)));
        }
    }

    @Test
    void aMessageMayHaveOneMebibyteWithItsAttributesAndNoByteMore() {
        Map<String, MessageAttributeValue> eightBytes = Map.of("k", Sqs.text("v"));
        String escaped = "\"".repeat(MIB - 8);

        sqs.send(url, escaped, message -> message.messageAttributes(eightBytes));
        refused(Sqs.INVALID, () -> sqs.send(url, escaped + 'x', message -> message.messageAttributes(eightBytes)));

        assertThat(Sqs.bodies(sqs.receive(url))).containsExactly(escaped);
    }

    @Test
    void aBatchOfOneMebibyteAndOneByteFailsAsAWhole() {
        refused(
                Sqs.OWN + "BatchRequestTooLong",
                () -> sqs.sendBatch(url, Sqs.entry("a", "x".repeat(MIB)), Sqs.entry("b", "x")));
        assertThat(sqs.receive(url)).isEmpty();
    }

    @Test
    void anEmptyBodyIsMissingAndAnEmptyAttributeInvalid() {
        refused("MissingParameter", () -> sqs.send(url, ""));
        refused(Sqs.INVALID, () -> sqs.send(url, "x", message -> message.messageAttributes(Map.of("k", Sqs.text("")))));
    }

    @Test
    void aWaitOutOfRangeIsNotClamped() {
        refused(Sqs.INVALID, () -> sqs.receive(url, request -> request.waitTimeSeconds(21)));
        refused(Sqs.INVALID, () -> sqs.receive(url, request -> request.waitTimeSeconds(-1)));
    }

    @Test
    void aShortOrLongPollOfAnEmptyQueueHasNoMessagesKey() {
        assertThat(List.of(0, 1))
                .noneMatch(wait -> sqs.client()
                        .receiveMessage(request -> request.queueUrl(url).waitTimeSeconds(wait))
                        .hasMessages());
    }

    @Test
    void aReceiveHasTheAttributesThatItAsksForAndTheirMd5() {
        sqs.send(
                url,
                "x",
                message -> message.messageAttributes(
                        Map.of("General", Sqs.text("Kenobi"), "Hello", Sqs.text("There"), "Help.Me", Sqs.text("Me"))));
        Function<String, Message> with = filter -> sqs.receive(
                        url, request -> request.visibilityTimeout(0).messageAttributeNames(filter))
                .get(0);

        assertThat(List.of("All", "*", ".*")).map(with).allSatisfy(message -> {
            assertThat(message.messageAttributes()).hasSize(3);
            assertThat(message.md5OfMessageAttributes()).isEqualTo("4c360f3fdafd970e05fae2f149d997f5");
        });
        assertThat(with.apply("Hel.*").messageAttributes()).containsOnlyKeys("Hello", "Help.Me");
        assertThat(with.apply("Hel.*").md5OfMessageAttributes()).isEqualTo("83fee93c1bcd8b9a5a923ffacdc636c7");
        assertThat(List.of("Help", "AWS.", "..foo"))
                .map(with)
                .allMatch(message -> !message.hasMessageAttributes() && message.md5OfMessageAttributes() == null);
    }

    @Test
    void aBadIdFailsAWholeBatchOfDeletes() {
        sqs.send(url, "x");
        String handle = sqs.awaitOne(url).receiptHandle();

        for (String id : List.of("", "x".repeat(100), "a:b")) {
            refused(
                    Sqs.OWN + "InvalidBatchEntryId",
                    () -> sqs.client()
                            .deleteMessageBatch(batch -> batch.queueUrl(url)
                                    .entries(
                                            entry -> entry.id("good").receiptHandle(handle),
                                            entry -> entry.id(id).receiptHandle(handle))));
        }
        sqs.awaitInFlight(url, 1);
    }

    @Test
    void aBatchOfTwentyHasTooManyEntries() {
        refused(
                Sqs.OWN + "TooManyEntriesInBatchRequest",
                () -> sqs.sendBatch(
                        url,
                        IntStream.range(0, 20)
                                .mapToObj(n -> Sqs.entry("e" + n, "x"))
                                .toArray(SendMessageBatchRequestEntry.Builder[]::new)));
    }

    @Test
    void aStandardQueueKnowsNoAttributeOfFifoEvenAsFalse() {
        refused("InvalidAttributeName", () -> sqs.create(name(), "FifoQueue=false"));
        refused("InvalidAttributeName", () -> sqs.create(name(), "ContentBasedDeduplication=false"));
    }

    @Test
    void aDeletedQueueDoesNotExist() {
        String name = name();
        String deleted = sqs.create(name);
        sqs.send(deleted, "x");
        sqs.client().deleteQueue(queue -> queue.queueUrl(deleted));

        assertThat(refused(
                        Sqs.OWN + "NonExistentQueue", () -> sqs.client().getQueueUrl(queue -> queue.queueName(name))))
                .isInstanceOf(QueueDoesNotExistException.class);
        assertThat(refused(Sqs.OWN + "NonExistentQueue", () -> sqs.attributes(deleted)))
                .isInstanceOf(QueueDoesNotExistException.class);
    }

    @Test
    void aSecondPurgeInARowIsRefused() {
        sqs.send(url, "purged");
        sqs.client().purgeQueue(queue -> queue.queueUrl(url));
        sqs.send(url, "kept");

        assertThat(refused(
                        403,
                        Sqs.OWN + "PurgeQueueInProgress",
                        () -> sqs.client().purgeQueue(queue -> queue.queueUrl(url))))
                .isInstanceOf(PurgeQueueInProgressException.class);
        assertThat(Sqs.bodies(sqs.receive(url))).containsExactly("kept");
    }

    @Test
    void aDeleteAfterTheVisibilityHasLapsedWorksOnAStandardQueue() {
        sqs.send(url, "x");
        Message message =
                sqs.receive(url, request -> request.visibilityTimeout(1)).get(0);
        sqs.awaitInFlight(url, 0);

        sqs.delete(url, message);

        assertThat(sqs.receive(url)).isEmpty();
    }

    @Test
    void aMessageThatHasLapsedOnceComesBeforeNewerOnesAndThenAfterThem() {
        List.of("bad", "b", "c", "d").forEach(body -> sqs.send(url, body));

        assertThat(sqs.receiveEachAndDeleteAllBut("bad", url, 6)).containsExactly("bad", "bad", "b", "c", "d", "bad");
    }

    @Test
    void onAFifoQueueThatHandleHasExpired() {
        String fifo = sqs.create(name() + ".fifo", "VisibilityTimeout=1");
        sqs.sendInGroup(fifo, "g", "x");
        Message message = sqs.receive(fifo).get(0);
        sqs.awaitInFlight(fifo, 0);

        refused(Sqs.INVALID, () -> sqs.delete(fifo, message));

        assertThat(sqs.receive(fifo)).hasSize(1);
    }

    @Test
    void aGroupYieldsItsMessagesUpToTheFirstInFlight() {
        List<String> all = List.of("foo", "bar", "baz");
        for (int extended = 0; extended < all.size(); extended++) {
            String fifo = sqs.create(name() + ".fifo");
            sqs.sendInGroup(fifo, "g", "foo", "bar", "baz");
            List<Message> first = sqs.receive(fifo);
            assertThat(Sqs.bodies(first)).isEqualTo(all);
            for (int i = 0; i < all.size(); i++) {
                sqs.changeVisibility(fifo, first.get(i), i == extended ? 600 : 1);
            }
            sqs.awaitInFlight(fifo, 1);

            assertThat(Sqs.bodies(sqs.receive(fifo))).isEqualTo(all.subList(0, extended));
        }
    }

    @Test
    void aRepeatIsAcceptedAndDroppedEvenAfterTheFirstWasDeleted() {
        String fifo = sqs.create(name() + ".fifo");
        sqs.sendInGroup(fifo, "g", "x");
        sqs.delete(fifo, sqs.awaitOne(fifo));

        sqs.sendInGroup(fifo, "g", "x");

        assertThat(sqs.receive(fifo)).isEmpty();
    }

    @Test
    void aFifoMessageNeedsAGroupAndOneWithoutFailsAWholeBatch() {
        String fifo = sqs.create(name() + ".fifo", "ContentBasedDeduplication=true");

        refused("MissingParameter", () -> sqs.send(fifo, "x"));
        refused(Sqs.INVALID, () -> sqs.sendBatch(fifo, Sqs.entry("a", "x").messageGroupId("g"), Sqs.entry("b", "y")));

        assertThat(sqs.receive(fifo)).isEmpty();
    }

    @Test
    void aStandardQueueTakesAndReturnsAGroupWithoutASequenceNumber() {
        assertThat(sqs.send(url, "x", message -> message.messageGroupId("acme")).sequenceNumber())
                .isNull();

        assertThat(sqs.awaitOne(url).attributesAsStrings())
                .containsEntry("MessageGroupId", "acme")
                .doesNotContainKey("SequenceNumber");
        for (String group : List.of("", "x".repeat(129), "a b")) {
            refused(Sqs.INVALID, () -> sqs.send(url, "x", message -> message.messageGroupId(group)));
        }
    }

    @Test
    void aDeadLetterKeepsItsIdAttributesTraceAndReceiveCount() {
        String target = name();
        String source = name();
        String letters = sqs.create(target);
        String queue = sqs.create(source, Sqs.redrive(target, 1));
        String trace = "Root=1-5759e988-bd862e3fe1be46a994272793;Sampled=1";
        String id = sqs.send(
                        queue,
                        "x",
                        message -> message.messageAttributes(Map.of("k", Sqs.text("v")))
                                .messageSystemAttributesWithStrings(Map.of(
                                        "AWSTraceHeader",
                                        MessageSystemAttributeValue.builder()
                                                .dataType("String")
                                                .stringValue(trace)
                                                .build())))
                .messageId();

        Map<String, String> first = sqs.receive(queue, request -> request.visibilityTimeout(0))
                .get(0)
                .attributesAsStrings();
        assertThat(sqs.receive(queue, request -> request.visibilityTimeout(0))).isEmpty();

        Message letter = sqs.awaitOne(letters);
        assertThat(letter.messageId()).isEqualTo(id);
        assertThat(letter.messageAttributes()).isEqualTo(Map.of("k", Sqs.text("v")));
        assertThat(letter.attributesAsStrings())
                .containsAllEntriesOf(Map.of(
                        "AWSTraceHeader",
                        trace,
                        "ApproximateReceiveCount",
                        "2",
                        "DeadLetterQueueSourceArn",
                        Sqs.arn(source),
                        "SentTimestamp",
                        first.get("SentTimestamp"),
                        "ApproximateFirstReceiveTimestamp",
                        first.get("ApproximateFirstReceiveTimestamp")));
    }

    @Test
    void aMoveNeedsADeadLetterQueueWithNoOtherTaskAndADestinationThatExists() {
        String target = name();
        String source = name();
        String letters = sqs.create(target);
        refused(Sqs.INVALID, () -> sqs.client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn(target))));
        sqs.create(source, Sqs.redrive(target, 1));
        IntStream.range(0, 60).forEach(n -> sqs.send(letters, "x"));

        assertThat(refused(
                        404,
                        "ResourceNotFoundException",
                        () -> sqs.client()
                                .startMessageMoveTask(
                                        task -> task.sourceArn(Sqs.arn(target)).destinationArn(Sqs.arn("missing")))))
                .isInstanceOf(ResourceNotFoundException.class);
        ThrowingCallable slowMove = () -> sqs.client()
                .startMessageMoveTask(task -> task.sourceArn(Sqs.arn(target))
                        .destinationArn(Sqs.arn(source))
                        .maxNumberOfMessagesPerSecond(1));
        assertThat(catchThrowable(slowMove)).isNull();
        refused(Sqs.INVALID, slowMove);
    }
}
