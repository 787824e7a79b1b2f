package dev.rowcall.sqs;

import static dev.rowcall.sqs.Sqs.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import dev.rowcall.fixture.Noise;
import java.nio.charset.StandardCharsets;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.jsoup.Jsoup;
import org.jsoup.parser.Parser;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.http.auth.spi.signer.HttpSigner;
import software.amazon.awssdk.services.sqs.model.Message;

/** Requests that the AWS SDK's signer has signed, some of them changed on their way. */
class SignaturesTest extends DatabaseTest {
    private static final String SEND = "{\"QueueUrl\": \"billing\", \"MessageBody\": \"10\"}";
    private String endpoint;

    @BeforeEach
    void start() {
        api(
                "rowcall.http.keys.shop.secret=the shop and its secret/+",
                "rowcall.http.keys.shop.scopes=produce,read",
                "rowcall.http.keys.shop.queues=bill*");
        endpoint = app.url("/rowcall/sqs");
        app.queues().resume("billing");
    }

    private static Map<String, String> signed(String url, String action, String body, Duration skew) {
        SdkHttpRequest request = SdkHttpRequest.builder()
                .method(SdkHttpMethod.POST)
                .uri(url)
                .putHeader("Content-Type", "application/x-amz-json-1.0")
                .putHeader("X-Amz-Target", "AmazonSQS." + action)
                .putHeader("X-Note", " two  spaces ")
                .build();
        Map<String, String> headers = new HashMap<>();
        AwsV4HttpSigner.create()
                .sign(signing -> signing.identity(AwsBasicCredentials.create("all", Api.SECRET))
                        .request(request)
                        .payload(ContentStreamProvider.fromUtf8String(body))
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "sqs")
                        .putProperty(AwsV4HttpSigner.REGION_NAME, "eu-west-1")
                        .putProperty(HttpSigner.SIGNING_CLOCK, Clock.offset(Clock.systemUTC(), skew)))
                .request()
                .forEachHeader((name, values) -> headers.put(name, values.get(0)));
        headers.remove("Host");
        return headers;
    }

    private static Http.Answer post(String url, String body, Map<String, String> headers) {
        return Http.post(
                url,
                body,
                headers.entrySet().stream()
                        .flatMap(header -> Stream.of(header.getKey(), header.getValue()))
                        .toArray(String[]::new));
    }

    private static String error(Http.Answer answer) {
        return answer.status() + " "
                + answer.headers().get("x-amzn-query-error").get(0);
    }

    @Test
    void aWrongSecretOrKeyIsRefused() {
        refused(
                403,
                "SignatureDoesNotMatch",
                () -> closing(Sqs.at(endpoint, "shop", Api.SECRET)).send("billing", "x"));
        refused(
                403,
                "InvalidClientTokenId",
                () -> closing(Sqs.at(endpoint, "nobody", Api.SECRET)).send("billing", "x"));
        assertThat(error(post(endpoint, SEND, Map.of("X-Amz-Target", "AmazonSQS.SendMessage"))))
                .isEqualTo("403 MissingAuthenticationToken;Sender");
        assertThat(error(post(endpoint, SEND, Map.of("X-Amz-Target", "AmazonSQS.SendMessage", Api.KEY[0], Api.KEY[1]))))
                .isEqualTo("400 IncompleteSignature;Sender");
        assertThat(db.jobs("true")).isZero();
    }

    @Test
    void aChangedBodyActionOrPathIsRefused() {
        Map<String, String> headers = signed(endpoint, "SendMessage", SEND, Duration.ZERO);
        Map<String, String> purge = new HashMap<>(headers);
        purge.put("X-Amz-Target", "AmazonSQS.PurgeQueue");

        post(endpoint, SEND, headers).is(200);

        assertThat(List.of(
                        post(endpoint, SEND.replace("10", "99"), headers),
                        post(endpoint, SEND, purge),
                        post(endpoint + "/", SEND, headers),
                        post(endpoint + "?a=b", SEND, headers)))
                .map(SignaturesTest::error)
                .containsOnly("403 SignatureDoesNotMatch;Sender");
        assertThat(db.jobs("true")).isOne();
    }

    @Test
    void aDateMayBeOffByFifteenMinutes() {
        IntFunction<Http.Answer> off =
                minutes -> post(endpoint, SEND, signed(endpoint, "SendMessage", SEND, Duration.ofMinutes(minutes)));

        off.apply(-14).is(200);
        off.apply(14).is(200);

        assertThat(off.apply(-16).is(403).text("/message")).startsWith("Signature expired");
        assertThat(off.apply(16).is(403).headers()).containsKey("date");
    }

    @Test
    void aKeyHasItsScopesAndQueues() {
        Sqs shop = closing(Sqs.at(endpoint, "shop", "the shop and its secret/+"));
        app.queues().resume("secret");

        shop.send(shop.create("billing"), "x");

        assertThat(shop.client().listQueues().queueUrls()).containsExactly(endpoint + "/000000000000/billing");
        assertThat(List.<ThrowingCallable>of(
                        () -> shop.send("secret", "x"),
                        () -> shop.attributes("secret"),
                        () -> shop.attributes("missing"),
                        () -> shop.receive("billing"),
                        () -> shop.create("bills"),
                        () -> shop.delete(
                                "billing", Message.builder().receiptHandle("x").build()),
                        () -> shop.changeVisibility(
                                "billing", Message.builder().receiptHandle("x").build(), 0),
                        () -> shop.set("billing", "DelaySeconds=1"),
                        () -> shop.client().purgeQueue(queue -> queue.queueUrl("billing")),
                        () -> shop.client().deleteQueue(queue -> queue.queueUrl("billing")),
                        () -> shop.client()
                                .tagQueue(queue -> queue.queueUrl("billing").tags(Map.of("a", "b"))),
                        () -> shop.client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn("billing")))))
                .allSatisfy(call -> refused(403, "AccessDenied", call));
    }

    @Test
    void behindAnIngressTheSignatureHoldsAndUrlsLeadBackThroughIt() {
        String body = "{\"QueueName\": \"billing\"}";
        Map<String, String> headers =
                signed("https://jobs.example/team/rowcall/sqs/", "GetQueueUrl", body, Duration.ZERO);
        Map<String, String> standard = new HashMap<>(headers);
        headers.putAll(Map.of(
                "X-Forwarded-Proto",
                "https",
                "X-Forwarded-Host",
                "jobs.example",
                "X-Forwarded-Port",
                "443",
                "X-Forwarded-Prefix",
                "/team"));
        Map<String, String> mixed = new HashMap<>(headers);
        mixed.put("Forwarded", "for=192.0.2.1");
        standard.putAll(Map.of("Forwarded", "proto=https;host=jobs.example", "X-Forwarded-Prefix", "/team/"));

        assertThat(List.of(headers, standard, mixed))
                .map(sent -> post(endpoint + "/", body, sent).is(200).text("/QueueUrl"))
                .containsOnly("https://jobs.example/team/rowcall/sqs/000000000000/billing");
        Map<String, String> hostPassedOn = signed(endpoint, "GetQueueUrl", body, Duration.ZERO);
        hostPassedOn.put("X-Forwarded-Proto", "https");
        assertThat(post(endpoint, body, hostPassedOn).text("/QueueUrl"))
                .startsWith(endpoint.replace("http:", "https:"));
    }

    @Test
    void aRequestMayGoToItsQueuesUrl() {
        String url = endpoint + "/000000000000/billing";
        String body = "{\"MessageBody\": \"x\", \"AMemberOfTheFuture\": 1}";

        Http.Answer answer =
                post(url, body, signed(url, "SendMessage", body, Duration.ZERO)).is(200);

        assertThat(answer.headers().get("content-type")).containsExactly("application/x-amz-json-1.0");
        assertThat(answer.json().propertyNames()).containsExactlyInAnyOrder("MessageId", "MD5OfMessageBody");
    }

    @Test
    void aClientOfTheQueryProtocolIsToldInXmlWhatToUpgradeTo() {
        assertThat(List.of(
                        Http.post(endpoint, "Action=ListQueues&Version=2012-11-05"),
                        Http.get(endpoint + "/?Action=ListQueues")))
                .allSatisfy(answer -> assertThat(Jsoup.parse(answer.is(400).body(), "", Parser.xmlParser())
                                .select("ErrorResponse > Error > Message")
                                .text())
                        .contains("AWS CLI 2.15.41"));
    }

    @Test
    void aBodyThatCannotBeReadIsToldWhereOrWhatKindBelongs() {
        Map.of(
                        "{\"DelaySeconds\": 1,}", "The body is not one JSON object: see line 1, column 20.",
                        "{\"MessageAttributes\": {\"a\": NaN}}", "The body is not one JSON object: see line 1",
                        "{\"DelaySeconds\": 1.0}", "'DelaySeconds' has a value where a whole number",
                        "{\"DelaySeconds\": 3000000000}", "'DelaySeconds' has a value where a whole number",
                        "{\"MessageBody\": {}}", "'MessageBody' has a value where a string belongs",
                        "{\"MessageAttributes\": []}", "'MessageAttributes' has a value where an object belongs")
                .forEach((body, message) -> assertThat(
                                post(endpoint, body, signed(endpoint, "SendMessage", body, Duration.ZERO))
                                        .is(400)
                                        .text("/message"))
                        .contains(message));
    }

    @Test
    void noDamagedRequestGetsAServerError() {
        Sqs sqs = closing(Sqs.of(app));
        sqs.create("letters.fifo");
        String everything = """
            {"QueueUrl": "q.fifo", "QueueName": "q.fifo", "MessageBody": "x", "MessageGroupId": "g", "MessageDeduplicationId": "d", "ReceiptHandle": "cS5maWZvIDEtMDAwMDAwMDAwMDAwMDAwMA",
            "VisibilityTimeout": 1, "MessageAttributes": {"a": {"DataType": "Number", "StringValue": "1"}, "b": {"DataType": "Binary", "BinaryValue": "AA=="}}, "AttributeNames": ["All"],
            "Entries": [{"Id": "a", "MessageBody": "x", "MessageGroupId": "g", "MessageDeduplicationId": "e", "ReceiptHandle": "x", "VisibilityTimeout": 0}], "Tags": {"k": "v"}, "TagKeys": ["k"],
            "Attributes": {"FifoQueue": "true", "RedrivePolicy": "{\\"deadLetterTargetArn\\": \\"arn:aws:sqs:::letters.fifo\\", \\"maxReceiveCount\\": 2}",
            "RedriveAllowPolicy": "{\\"redrivePermission\\": \\"byQueue\\", \\"sourceQueueArns\\": [\\"arn:aws:sqs:::q\\"]}"}, "SourceArn": "arn:aws:sqs:::letters.fifo", "TaskHandle": "cS5maWZvIDE", "ReceiveRequestAttemptId": "r"}""";
        List<String> actions = List.of(
                "CreateQueue",
                "SendMessage",
                "SendMessageBatch",
                "ReceiveMessage",
                "DeleteMessage",
                "DeleteMessageBatch",
                "ChangeMessageVisibility",
                "ChangeMessageVisibilityBatch",
                "GetQueueAttributes",
                "SetQueueAttributes",
                "TagQueue",
                "UntagQueue",
                "ListQueues",
                "StartMessageMoveTask",
                "CancelMessageMoveTask",
                "ListMessageMoveTasks",
                "Unheard");
        Random random = new Random(Noise.SEED);
        Set<Integer> statuses = new HashSet<>();

        for (int trial = 0; trial < 600 * Noise.EFFORT; trial++) {
            String body = new String(
                    Noise.damaged(random, List.of(everything)).getBytes(StandardCharsets.UTF_8),
                    StandardCharsets.UTF_8);
            String action = Noise.pick(random, actions);
            Http.Answer answer = post(endpoint, body, signed(endpoint, action, body, Duration.ZERO));
            assertThat(answer.status())
                    .as("%s of %.2000s: %s", action, body, answer.body())
                    .isLessThan(500);
            statuses.add(answer.status());
        }

        assertThat(statuses).contains(200, 400, 404);
    }
}
