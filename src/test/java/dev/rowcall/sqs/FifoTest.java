package dev.rowcall.sqs;

import static dev.rowcall.fixture.Waits.eventually;
import static dev.rowcall.sqs.Sqs.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.NewJob;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.sqs.model.Message;

class FifoTest extends DatabaseTest {
    private Sqs sqs;
    private String url;

    @BeforeEach
    void createQueue() {
        sqs = closing(Sqs.of(api().app()));
        url = sqs.create("q.fifo");
    }

    @Test
    void aReceiveTakesAllItCanOfOneGroupAndThenTheNext() {
        sqs.sendInGroup(url, "a", "a1", "a2", "a3");
        sqs.sendInGroup(url, "b", "b1", "b2");

        List<Message> first = sqs.receive(url, request -> request.maxNumberOfMessages(4));

        assertThat(Sqs.bodies(first)).containsExactly("a1", "a2", "a3", "b1");
        assertThat(first)
                .map(message -> message.attributesAsStrings().get("SequenceNumber"))
                .isSorted()
                .doesNotHaveDuplicates();
        assertThat(first.get(1).attributesAsStrings())
                .containsEntry("MessageGroupId", "a")
                .containsEntry("MessageDeduplicationId", "a2");
        sqs.sendInGroup(url, "a", "a4");
        sqs.delete(url, first.get(0));
        sqs.delete(url, first.get(2));
        assertThat(sqs.receive(url)).as("while a2 and b1 are in flight").isEmpty();
        sqs.changeVisibility(url, first.get(1), 0);
        assertThat(Sqs.bodies(sqs.receive(url))).containsExactly("a2", "a4");
    }

    @Test
    void aFollowerThatIsNotDueOrWaitsForAParentEndsTheRun() {
        long parent = app.enqueue("elsewhere", 0);
        Function<String, NewJob> job = body -> NewJob.of("q.fifo", body).group(body.substring(0, 1));
        app.jobs()
                .enqueueAll(List.of(
                        job.apply("a1"),
                        job.apply("a2").delay(Duration.ofHours(1)),
                        job.apply("a3"),
                        job.apply("b1"),
                        job.apply("b2").after(parent),
                        job.apply("b3"),
                        NewJob.of("q.fifo", "c")));

        List<Message> messages = sqs.receive(url);

        assertThat(Sqs.bodies(messages)).containsExactlyInAnyOrder("a1", "b1", "c");
        assertThat(messages)
                .allSatisfy(message -> assertThat(message.attributesAsStrings())
                        .containsKeys("MessageGroupId", "MessageDeduplicationId"));
    }

    @Test
    void racingConsumersThatLetMessagesLapseDeleteEachGroupInOrder() {
        int each = 40;
        Map<String, List<Integer>> deleted = new ConcurrentHashMap<>();
        List<CompletableFuture<Void>> consumers = IntStream.range(0, 4)
                .mapToObj(seed -> CompletableFuture.runAsync(
                        () -> {
                            Random random = new Random(seed);
                            eventually(Duration.ofMinutes(2), () -> {
                                consume(random, deleted);
                                assertThat(deleted.values().stream()
                                                .mapToInt(List::size)
                                                .sum())
                                        .isEqualTo(3 * each);
                            });
                        },
                        work -> new Thread(work).start()))
                .toList();

        IntStream.range(0, each)
                .forEach(n -> List.of("a", "b", "c").forEach(group -> sqs.sendInGroup(url, group, group + n)));

        consumers.forEach(CompletableFuture::join);
        assertThat(deleted.values())
                .hasSize(3)
                .containsOnly(IntStream.range(0, each).boxed().toList());
        eventually(() -> assertThat(db.unfinishedJobs() + db.stored().groups()).isZero());
    }

    /** Gives up on the rest of a receive at random, and hands that back in any order. */
    private void consume(Random random, Map<String, List<Integer>> deleted) {
        List<Message> messages =
                new ArrayList<>(sqs.receive(url, request -> request.waitTimeSeconds(random.nextInt(2))));
        while (!messages.isEmpty() && random.nextInt(4) > 0) {
            Message message = messages.remove(0);
            deleted.computeIfAbsent(message.body().substring(0, 1), group -> new CopyOnWriteArrayList<>())
                    .add(Integer.parseInt(message.body().substring(1)));
            sqs.delete(url, message);
        }
        Collections.shuffle(messages, random);
        messages.forEach(message -> sqs.changeVisibility(url, message, 0));
    }

    @Test
    void deduplicationEndsAfterFiveMinutesThoughTheFirstStillWaitsAndAtAPurge() {
        refused(Sqs.INVALID, () -> sqs.send(url, "x", message -> message.messageGroupId("a")));
        sqs.set(url, "ContentBasedDeduplication=true");
        Function<String, String> send = group ->
                sqs.send(url, "x", message -> message.messageGroupId(group)).messageId();
        String first = send.apply("a");
        assertThat(send.apply("b")).isEqualTo(first);
        assertThat(db.stored().uniqueWindow()).isEqualTo(Duration.ofMinutes(5));

        db.aging().ageUniqueKeys(Duration.ofMinutes(5));
        String second = send.apply("a");
        assertThat(second).isNotEqualTo(first);

        sqs.client().purgeQueue(queue -> queue.queueUrl(url));
        assertThat(send.apply("a")).isNotEqualTo(second);
        db.aging().ageUniqueKeys(Duration.ofMinutes(5));
        sqs.set(url, "DeduplicationScope=messageGroup");
        assertThat(List.of("c", "d", "c").stream().map(send).distinct()).hasSize(2);
        assertThat(sqs.receive(url))
                .hasSize(3)
                .map(message -> message.attributesAsStrings().get("MessageDeduplicationId"))
                .containsOnly("2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881");
    }

    @Test
    void aChangeOfTheScopeKeepsTheWindowsOfEarlierMessages() {
        BinaryOperator<String> send = (group, id) -> sqs.send(
                        url, "x", message -> message.messageGroupId(group).messageDeduplicationId(id))
                .messageId();
        String inQueue = send.apply("a", "1");

        sqs.set(url, "DeduplicationScope=messageGroup");
        assertThat(List.of(send.apply("a", "1"), send.apply("b", "1"))).containsOnly(inQueue);
        String inGroup = send.apply("a", "2");
        assertThat(send.apply("b", "2")).isNotEqualTo(inGroup);

        sqs.set(url, "DeduplicationScope=queue");
        assertThat(sqs.sendBatch(url, Sqs.entry("e", "x").messageGroupId("a").messageDeduplicationId("2"))
                        .successful()
                        .get(0)
                        .messageId())
                .isEqualTo(inGroup);
        assertThat(db.unfinishedJobs()).isEqualTo(3);
    }

    @Test
    void anExpiredHandleIsRefusedWhateverBecameOfItsMessage() {
        sqs.create("letters.fifo");
        sqs.set(url, Sqs.redrive("letters.fifo", 2));
        sqs.sendInGroup(url, "a", "a1", "a2");
        Function<Integer, Message> receive = visibility -> sqs.receive(
                        url, request -> request.maxNumberOfMessages(1).visibilityTimeout(visibility))
                .get(0);

        Message expired = receive.apply(0);
        refused(Sqs.INVALID, () -> sqs.delete(url, expired));
        Message current = receive.apply(600);
        refused(Sqs.INVALID, () -> sqs.delete(url, expired));
        sqs.delete(url, current);
        sqs.delete(url, current);
        refused(Sqs.INVALID, () -> sqs.delete(url, expired));

        receive.apply(0);
        Message deadLetter = receive.apply(0);
        refused(Sqs.INVALID, () -> sqs.delete(url, deadLetter));
    }

    @Test
    void aGroupWhoseMessageLapsesGoesBehindTheGroupsThatWait() {
        List.of("bad", "b", "c").forEach(group -> sqs.sendInGroup(url, group, group));

        assertThat(sqs.receiveEachAndDeleteAllBut("bad", url, 4)).containsExactly("bad", "b", "c", "bad");
    }

    @Test
    void aRepeatedAttemptIdGivesTheSameMessagesAndHandlesUntilOneIsDeleted() {
        sqs.sendInGroup(url, "a", "a1", "a2");
        List<Message> first = sqs.receive(url, request -> request.receiveRequestAttemptId("try"));
        Sqs otherReplica = closing(Sqs.of(api().app()));

        assertThat(otherReplica.receive(
                        url, request -> request.receiveRequestAttemptId("try").visibilityTimeout(3600)))
                .hasSize(2)
                .isEqualTo(first);
        assertThat(db.stored().jobsInvisibleForMoreThan(Duration.ofMinutes(50))).isEqualTo(2);
        assertThat(sqs.receive(url, request -> request.receiveRequestAttemptId("another")))
                .isEmpty();
        sqs.delete(url, first.get(0));
        assertThat(sqs.receive(url, request -> request.receiveRequestAttemptId("try")))
                .isEmpty();

        db.aging().ageReceiveAttempts(Duration.ofMinutes(5));
        api();
        eventually(() -> assertThat(db.stored().receiveAttempts()).isZero());
    }

    @Test
    void aDelayIsOnlyTheQueues() {
        sqs.set(url, "DelaySeconds=900");
        refused(
                Sqs.INVALID,
                () -> sqs.send(
                        url,
                        "x",
                        message -> message.messageGroupId("a")
                                .messageDeduplicationId("x")
                                .delaySeconds(1)));

        sqs.send(
                url,
                "x",
                message ->
                        message.messageGroupId("a").messageDeduplicationId("x").delaySeconds(0));

        awaitJobs("state = 'scheduled'", 1);
    }

    @Test
    void aChangeOfVisibilityEndsTheRepeats() {
        sqs.sendInGroup(url, "a", "a1");
        Supplier<List<Message>> attempt = () -> sqs.receive(url, request -> request.receiveRequestAttemptId("try"));
        Message message = attempt.get().get(0);
        assertThat(List.of(attempt.get(), attempt.get())).containsOnly(List.of(message));

        sqs.changeVisibility(url, message, 600);

        assertThat(attempt.get()).isEmpty();
    }

    @Test
    void deadLettersKeepTheirGroupsOrderWhicheverLapsesFirst() {
        String letters = sqs.create("letters.fifo");
        sqs.set(url, Sqs.redrive("letters.fifo", 1));
        sqs.sendInGroup(url, "a", "a1", "a2", "a3");
        List<Message> messages = sqs.receive(url);

        IntStream.of(2, 1, 0).forEach(i -> sqs.changeVisibility(url, messages.get(i), 0));

        assertThat(Sqs.bodies(sqs.receive(url, request -> request.visibilityTimeout(0))))
                .containsExactly("a2", "a3");
        assertThat(Sqs.bodies(sqs.receive(letters))).containsExactly("a1", "a2", "a3");
    }
}
