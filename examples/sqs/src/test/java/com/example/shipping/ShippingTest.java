package com.example.shipping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.awspring.cloud.sqs.listener.SqsHeaders.MessageSystemAttributes;
import io.awspring.cloud.sqs.operations.SqsTemplate;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.messaging.support.MessageBuilder;
import software.amazon.awssdk.services.sqs.SqsAsyncClient;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

/** Needs the Rowcall service to be running. The application makes its own queues. */
@SpringBootTest(properties = "spring.cloud.aws.sqs.listener.poll-timeout=2s")
class ShippingTest {
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    @Autowired
    SqsTemplate sqs;

    @Autowired
    SqsAsyncClient client;

    @Autowired
    Shipping shipping;

    @Test
    void labelsArePrintedAndOneThatFailsIsReceivedAgain() {
        sqs.send(
                to -> to.queue("labels").payload(new Shipping.Label("a", false)).header("copies", 2));
        sqs.send(to -> to.queue("labels").payload(new Shipping.Label("b", true)).header("copies", 1));

        assertThat(Stream.generate(
                                () -> sqs.receive(from -> from.queue("printed").pollTimeout(PATIENCE), String.class)
                                        .orElseThrow()
                                        .getPayload())
                        .limit(2))
                .containsExactlyInAnyOrder("2 of a at try 1", "1 of b at try 2");
        awaitEmpty("labels");
        awaitEmpty("printed");
    }

    @Test
    void eachParcelsScansComeInOrder() {
        List<String> parcels = List.of("a", "b", "c");
        for (int first = 0; first < 30; first += 10) {
            for (String parcel : parcels) {
                sqs.sendMany(
                        "scans.fifo",
                        IntStream.range(first, first + 10)
                                .mapToObj(stop -> MessageBuilder.withPayload(new Shipping.Scan(parcel, stop))
                                        .setHeader(MessageSystemAttributes.SQS_MESSAGE_GROUP_ID_HEADER, parcel)
                                        .build())
                                .toList());
            }
        }

        awaitEmpty("scans.fifo");
        assertThat(parcels)
                .map(shipping::stopsOf)
                .containsOnly(IntStream.range(0, 30).boxed().toList());
    }

    private void awaitEmpty(String queue) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(client.getQueueAttributes(request -> request.queueUrl(queue)
                                        .attributeNames(
                                                QueueAttributeName.APPROXIMATE_NUMBER_OF_MESSAGES,
                                                QueueAttributeName.APPROXIMATE_NUMBER_OF_MESSAGES_NOT_VISIBLE))
                                .join()
                                .attributes()
                                .values())
                        .containsOnly("0"));
    }
}
