package dev.rowcall.faults.load;

import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.WorkerApplication;
import dev.rowcall.fixture.SqsSdk;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Stream;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeName;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageResponse;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.SqsException;

/** Sends, receives and deletes SQS messages with the AWS SDK, on a standard and a FIFO queue, at any worker that is up. */
public final class SqsClients implements AutoCloseable {
    public static final String STANDARD = "sqs-standard";
    public static final String FIFO = "sqs-ordered.fifo";
    public static final String NO_GROUP = "-";
    private static final int VISIBILITY_SECONDS = 3;

    private final Map<Node, SqsClient> clients = new ConcurrentHashMap<>();
    private final Map<String, AtomicLong> numbers = new ConcurrentHashMap<>();
    private final Rig rig;
    private final Testimony testimony;

    SqsClients(Rig rig, Testimony testimony) {
        this.rig = rig;
        this.testimony = testimony;
        SqsClient client = clientOf(rig.nodes().get(0));
        client.createQueue(queue -> queue.queueName(STANDARD));
        client.createQueue(queue -> queue.queueName(FIFO).attributesWithStrings(Map.of("FifoQueue", "true")));
    }

    /** Sends a batch once. Without an answer, its messages may or may not exist. */
    void sendStandard(Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(2000));
        send(STANDARD, nextBodies(NO_GROUP, random.nextInt(1, 6)), random);
    }

    /** Repeats a batch until it is confirmed, and counts on its deduplication ids. Only one thread may send to a group. */
    void sendInOrder(String group, Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(3000));
        List<String> bodies = nextBodies(group, random.nextInt(1, 4));
        // Now and then a confirmed batch is sent again too.
        while (!send(FIFO, bodies, random) || random.nextInt(20) == 0) {
            Thread.sleep(50);
        }
    }

    /** Deletes most messages. Now and then it releases one or walks away from it, and then leaves the rest of the batch too. */
    void receive(String queue, Random random) {
        long askedAt = System.nanoTime();
        List<Message> batch = call(
                        random,
                        client -> client.receiveMessage(request -> request.queueUrl(queue)
                                .maxNumberOfMessages(random.nextInt(1, 11))
                                .waitTimeSeconds(1)
                                .visibilityTimeout(VISIBILITY_SECONDS)
                                .messageSystemAttributeNames(MessageSystemAttributeName.ALL)))
                .map(ReceiveMessageResponse::messages)
                .orElse(List.of());
        long receivedAt = System.nanoTime();
        boolean goesOn = true;
        for (Message message : batch) {
            long heldUntil = askedAt + TimeUnit.SECONDS.toNanos(VISIBILITY_SECONDS);
            long deleteBegan = Journal.Run.NEVER;
            long deletedAt = Journal.Run.NEVER;
            int whim = random.nextInt(100);
            if (goesOn && whim < 97) {
                deleteBegan = System.nanoTime();
                goesOn = call(
                                random,
                                client -> client.deleteMessage(
                                        request -> request.queueUrl(queue).receiptHandle(message.receiptHandle())))
                        .isPresent();
                deletedAt = goesOn ? System.nanoTime() : deletedAt;
            } else if (goesOn) {
                goesOn = false;
                if (whim < 99) {
                    heldUntil = Math.min(heldUntil, System.nanoTime());
                    call(
                            random,
                            client -> client.changeMessageVisibility(request -> request.queueUrl(queue)
                                    .receiptHandle(message.receiptHandle())
                                    .visibilityTimeout(0)));
                }
            }
            int count =
                    Integer.parseInt(message.attributes().get(MessageSystemAttributeName.APPROXIMATE_RECEIVE_COUNT));
            testimony.deliveries.add(new Testimony.Delivery(
                    message.body(),
                    message.messageId(),
                    count,
                    askedAt,
                    receivedAt,
                    heldUntil,
                    deleteBegan,
                    deletedAt));
        }
    }

    @Override
    public void close() {
        clients.values().forEach(SqsClient::close);
    }

    private List<String> nextBodies(String group, int count) {
        AtomicLong number = numbers.computeIfAbsent(group, any -> new AtomicLong());
        return Stream.generate(() -> group + ' ' + number.incrementAndGet())
                .limit(count)
                .toList();
    }

    /** Says whether all of the batch was confirmed. */
    private boolean send(String queue, List<String> bodies, Random random) {
        List<SendMessageBatchRequestEntry> entries = bodies.stream()
                .map(body -> SendMessageBatchRequestEntry.builder()
                        .id(body.replace(' ', '_'))
                        .messageBody(body)
                        .messageGroupId(queue.equals(FIFO) ? body.split(" ")[0] : null)
                        .messageDeduplicationId(queue.equals(FIFO) ? body.replace(' ', '_') : null)
                        .build())
                .toList();
        List<String> confirmed =
                call(
                                random,
                                client -> client.sendMessageBatch(
                                        batch -> batch.queueUrl(queue).entries(entries)))
                        .stream()
                        .flatMap(answer -> answer.successful().stream())
                        .map(entry -> entry.id().replace('_', ' '))
                        .toList();
        testimony.messages.addAll(confirmed);
        return confirmed.size() == bodies.size();
    }

    /** Empty if the call got no answer, found the database away, or showed a receipt handle that has expired. */
    private <T> Optional<T> call(Random random, Function<SqsClient, T> action) {
        Node node = rig.any(random);
        try {
            return Optional.of(action.apply(clientOf(node)));
        } catch (SqsException refusal) {
            if (refusal.requestId() == null && node.get("/started").status() != 200) {
                // With server.shutdown=immediate, a stopping web server answers the calls in progress itself.
                return Optional.empty();
            }
            if (refusal.statusCode() != 503
                    && !refusal.getMessage().toLowerCase(Locale.ROOT).matches("(?s).*(receipt ?handle|in flight).*")) {
                testimony.violations.add("answer: at %s an SQS call got %s".formatted(Instant.now(), refusal));
            }
        } catch (SdkClientException noAnswer) {
            // The call may or may not have taken effect.
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        return Optional.empty();
    }

    private SqsClient clientOf(Node node) {
        return clients.computeIfAbsent(
                node,
                any -> SqsSdk.client(
                        node.uri("/rowcall/sqs"), "suite", WorkerApplication.SECRET, Duration.ofSeconds(10)));
    }
}
