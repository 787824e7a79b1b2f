package dev.rowcall.sqs;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.SqsSdk;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeName;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageRequest;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchResponse;
import software.amazon.awssdk.services.sqs.model.SendMessageRequest;
import software.amazon.awssdk.services.sqs.model.SendMessageResponse;
import software.amazon.awssdk.services.sqs.model.SqsException;

/** The AWS SDK's client on a loopback endpoint, with static keys and no retries. It checks every MD5 itself. */
record Sqs(SqsClient client) implements AutoCloseable {
    static final String INVALID = "InvalidParameterValue";
    static final String OWN = "AWS.SimpleQueueService.";

    static Sqs at(String endpoint, String key, String secret) {
        return new Sqs(SqsSdk.client(URI.create(endpoint), key, secret, Duration.ofMinutes(2)));
    }

    /** With the key of {@link Api}. */
    static Sqs of(App host) {
        return at(host.url("/rowcall/sqs"), "all", Api.SECRET);
    }

    static SqsException refused(String code, ThrowingCallable call) {
        return refused(400, code, call);
    }

    static SqsException refused(int status, String code, ThrowingCallable call) {
        SqsException refusal = catchThrowableOfType(SqsException.class, call);
        assertThat(refusal).as("a refusal with %s", code).isNotNull();
        assertThat(refusal.statusCode() + " " + refusal.awsErrorDetails().errorCode())
                .as(refusal.getMessage())
                .isEqualTo(status + " " + code);
        assertThat(refusal.requestId()).isNotNull();
        return refusal;
    }

    static MessageAttributeValue text(String value) {
        return attribute("String", value);
    }

    static MessageAttributeValue attribute(String type, String value) {
        return MessageAttributeValue.builder().dataType(type).stringValue(value).build();
    }

    static SendMessageBatchRequestEntry.Builder entry(String id, String body) {
        return SendMessageBatchRequestEntry.builder().id(id).messageBody(body);
    }

    static String arn(String queue) {
        return "arn:aws:sqs:eu-west-1:000000000000:" + queue;
    }

    static String redrive(String target, int receives) {
        return "RedrivePolicy={\"deadLetterTargetArn\":\"%s\",\"maxReceiveCount\":%d}".formatted(arn(target), receives);
    }

    static List<String> bodies(List<Message> messages) {
        return messages.stream().map(Message::body).toList();
    }

    /** Attributes are written as name=value. Returns the URL. */
    String create(String name, String... attributes) {
        Map<String, String> all = pairs(attributes);
        if (name.endsWith(".fifo")) {
            all.put("FifoQueue", "True");
        }
        return client.createQueue(queue -> queue.queueName(name).attributesWithStrings(all))
                .queueUrl();
    }

    void set(String url, String... attributes) {
        client.setQueueAttributes(queue -> queue.queueUrl(url).attributesWithStrings(pairs(attributes)));
    }

    Map<String, String> attributes(String url) {
        return client.getQueueAttributes(queue -> queue.queueUrl(url).attributeNames(QueueAttributeName.ALL))
                .attributesAsStrings();
    }

    SendMessageResponse send(String url, String body) {
        return send(url, body, message -> {});
    }

    SendMessageResponse send(String url, String body, Consumer<SendMessageRequest.Builder> more) {
        return client.sendMessage(message -> more.accept(message.queueUrl(url).messageBody(body)));
    }

    /** Each body is its own deduplication id. */
    void sendInGroup(String url, String group, String... bodies) {
        Stream.of(bodies)
                .forEach(body ->
                        send(url, body, message -> message.messageGroupId(group).messageDeduplicationId(body)));
    }

    SendMessageBatchResponse sendBatch(String url, SendMessageBatchRequestEntry.Builder... entries) {
        return client.sendMessageBatch(batch -> batch.queueUrl(url)
                .entries(Stream.of(entries).map(entry -> entry.build()).toList()));
    }

    /** Up to ten, with all their attributes, and without waiting. */
    List<Message> receive(String url) {
        return receive(url, request -> {});
    }

    List<Message> receive(String url, Consumer<ReceiveMessageRequest.Builder> more) {
        return client.receiveMessage(request -> more.accept(request.queueUrl(url)
                        .maxNumberOfMessages(10)
                        .messageAttributeNames("All")
                        .messageSystemAttributeNames(MessageSystemAttributeName.ALL)))
                .messages();
    }

    /** Receives one message at a time, and lets the visibility timeout of those with the bad body expire. */
    List<String> receiveEachAndDeleteAllBut(String bad, String url, int receives) {
        return Stream.generate(() -> {
                    Message message = awaitOne(url);
                    if (message.body().equals(bad)) {
                        changeVisibility(url, message, 0);
                    } else {
                        delete(url, message);
                    }
                    return message.body();
                })
                .limit(receives)
                .toList();
    }

    Message awaitOne(String url) {
        List<Message> messages =
                receive(url, request -> request.maxNumberOfMessages(1).waitTimeSeconds(20));
        assertThat(messages).hasSize(1);
        return messages.get(0);
    }

    void delete(String url, Message message) {
        client.deleteMessage(request -> request.queueUrl(url).receiptHandle(message.receiptHandle()));
    }

    void changeVisibility(String url, Message message, int seconds) {
        client.changeMessageVisibility(request ->
                request.queueUrl(url).receiptHandle(message.receiptHandle()).visibilityTimeout(seconds));
    }

    void awaitInFlight(String url, int count) {
        eventually(
                () -> assertThat(attributes(url)).containsEntry("ApproximateNumberOfMessagesNotVisible", "" + count));
    }

    @Override
    public void close() {
        client.close();
    }

    private static Map<String, String> pairs(String... attributes) {
        return new HashMap<>(Stream.of(attributes)
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
    }
}
