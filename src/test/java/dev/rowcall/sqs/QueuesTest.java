package dev.rowcall.sqs;

import static dev.rowcall.sqs.Sqs.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.sqs.model.QueueNameExistsException;

class QueuesTest extends DatabaseTest {
    private Api api;
    private Sqs sqs;

    @BeforeEach
    void start() {
        api = api();
        sqs = closing(Sqs.of(app));
    }

    @Test
    void attributesAreTheQueuesSettingsWhicheverDoorChangesThem() {
        String url = sqs.create("q", "VisibilityTimeout=0", "ReceiveMessageWaitTimeSeconds=5");

        assertThat(url).isEqualTo(app.url("/rowcall/sqs/000000000000/q"));
        assertThat(sqs.attributes(url))
                .containsKeys("CreatedTimestamp", "LastModifiedTimestamp")
                .doesNotContainKeys("FifoQueue", "RedrivePolicy", "Policy")
                .containsAllEntriesOf(Map.of(
                        "QueueArn",
                        Sqs.arn("q"),
                        "VisibilityTimeout",
                        "0",
                        "ReceiveMessageWaitTimeSeconds",
                        "5",
                        "MessageRetentionPeriod",
                        "345600",
                        "MaximumMessageSize",
                        "1048576",
                        "DelaySeconds",
                        "0",
                        "ApproximateNumberOfMessages",
                        "0"));
        sqs.set(url, "MessageRetentionPeriod=3600");
        assertThat(api.patch("q", "{'visibility': '2m'}").text("/settings/expireAfter"))
                .isEqualTo("1h");
        assertThat(sqs.attributes("https://sqs.eu-west-1.amazonaws.com/123456789012/q"))
                .containsEntry("VisibilityTimeout", "120");
    }

    @Test
    void aRepeatedCreateComparesOnlyTheAttributesGiven() {
        String url = sqs.create("q.fifo", "DelaySeconds=5", "ContentBasedDeduplication=TRUE");

        assertThat(sqs.create(
                        "q.fifo",
                        "DelaySeconds=05",
                        "VisibilityTimeout=30",
                        "ContentBasedDeduplication=true",
                        "Policy="))
                .isEqualTo(url);
        assertThat(refused("QueueAlreadyExists", () -> sqs.create("q.fifo", "DelaySeconds=6")))
                .isInstanceOf(QueueNameExistsException.class);
    }

    @Test
    void badNamesAndAttributesAreRefusedAndMakeNothing() {
        Stream.of("a.b", "-a", "x".repeat(81), "a b").forEach(name -> refused(Sqs.INVALID, () -> sqs.create(name)));
        refused(Sqs.INVALID, () -> sqs.create("q", "FifoQueue=true"));
        refused(Sqs.INVALID, () -> sqs.client().createQueue(queue -> queue.queueName("q.fifo")));
        Stream.of(
                        "VisibilityTimeout=43201",
                        "DelaySeconds=-1",
                        "MessageRetentionPeriod=59",
                        "MaximumMessageSize=1k",
                        "KmsMasterKeyId=alias/aws/sqs",
                        "Policy={}",
                        "SqsManagedSseEnabled=true",
                        "RedriveAllowPolicy={\"redrivePermission\":\"byQueue\"}")
                .forEach(attribute -> refused("InvalidAttributeValue", () -> sqs.create("q", attribute)));
        Stream.of("QueueArn=x", "Colour=red")
                .forEach(attribute -> refused("InvalidAttributeName", () -> sqs.create("q", attribute)));
        assertThat(sqs.client().listQueues().hasQueueUrls()).isFalse();

        String url = sqs.create("q");
        refused(
                "InvalidAttributeName",
                () -> sqs.client()
                        .getQueueAttributes(queue -> queue.queueUrl(url).attributeNamesWithStrings("Colour")));
        assertThat(refused(
                        Sqs.OWN + "UnsupportedOperation",
                        () -> sqs.client()
                                .addPermission(p -> p.queueUrl(url)
                                        .label("l")
                                        .awsAccountIds("1")
                                        .actions("*"))))
                .hasMessageContaining("rowcall.http.keys");
        refused(
                Sqs.OWN + "UnsupportedOperation",
                () -> sqs.client().removePermission(p -> p.queueUrl(url).label("l")));
    }

    @Test
    void aListingHasEveryQueueOfRowcallsAndPages() {
        Stream.of("b1", "b3", "c").forEach(sqs::create);
        app.enqueue("b2.native", 1);

        assertThat(sqs
                        .client()
                        .listQueuesPaginator(list -> list.queueNamePrefix("b").maxResults(2))
                        .stream()
                        .map(page -> page.queueUrls().stream()
                                .map(url -> url.replaceAll(".*/", ""))
                                .toList()))
                .containsExactly(List.of("b1", "b2.native"), List.of("b3"));
        assertThat(sqs.awaitOne(sqs.create("b2.native")).body()).isEqualTo("1");
    }

    @Test
    void tagsAreAddedReplacedAndRemoved() {
        String url = sqs.client()
                .createQueue(queue -> queue.queueName("q").tags(Map.of("team", "a", "stage", "test")))
                .queueUrl();

        sqs.client().tagQueue(queue -> queue.queueUrl(url).tags(Map.of("team", "b", "DelaySeconds", "")));
        sqs.client().untagQueue(queue -> queue.queueUrl(url).tagKeys("stage", "unknown"));

        assertThat(sqs.client().listQueueTags(queue -> queue.queueUrl(url)).tags())
                .isEqualTo(Map.of("team", "b", "DelaySeconds", ""));
        sqs.client().untagQueue(queue -> queue.queueUrl(url).tagKeys("team", "DelaySeconds"));
        assertThat(sqs.client().listQueueTags(queue -> queue.queueUrl(url)).hasTags())
                .isFalse();
    }

    @Test
    void aRedrivePolicyNeedsATargetOfItsTypeThatAllowsIt() {
        String letters = sqs.create(
                "letters",
                "RedriveAllowPolicy={\"redrivePermission\": \"byQueue\", \"sourceQueueArns\": [\"" + Sqs.arn("q")
                        + "\"]}");
        sqs.create("letters.fifo");
        String url = sqs.create("q");
        Stream.of(
                        Sqs.redrive("missing", 1),
                        Sqs.redrive("letters.fifo", 1),
                        Sqs.redrive("q", 1),
                        Sqs.redrive("letters", 0),
                        Sqs.redrive("letters", 1001),
                        "RedrivePolicy=[")
                .forEach(policy -> refused(Sqs.INVALID, () -> sqs.set(url, policy)));
        refused(Sqs.INVALID, () -> sqs.create("other", Sqs.redrive("letters", 1)));

        sqs.set(
                url,
                "RedrivePolicy={\"maxReceiveCount\": \"3\", \"deadLetterTargetArn\": \"arn:aws:sqs:us-east-1:123456789012:letters\"}");

        assertThat("RedrivePolicy=" + sqs.attributes(url).get("RedrivePolicy")).isEqualTo(Sqs.redrive("letters", 3));
        assertThat(sqs.client()
                        .listDeadLetterSourceQueues(queue -> queue.queueUrl(letters))
                        .queueUrls())
                .containsExactly(url);
        sqs.set(url, "RedrivePolicy=");
        assertThat(sqs.attributes(url)).doesNotContainKey("RedrivePolicy");
        assertThat(api.get("/queues/q").text("/settings/maxAttempts")).isEqualTo("1000000");
    }
}
