package dev.rowcall.faults.checker;

import dev.rowcall.faults.load.SqsClients;
import dev.rowcall.faults.load.Testimony.Delivery;
import dev.rowcall.faults.worker.Journal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The promises of the SQS endpoint, judged only by what its clients were told. */
record SqsRules(Set<String> sent, Collection<Delivery> deliveries) {

    Stream<String> violations() {
        Map<String, List<Delivery>> byBody = deliveries.stream()
                .sorted(Comparator.comparingInt(Delivery::count))
                .collect(Collectors.groupingBy(Delivery::body));
        return Stream.of(
                        sent.stream()
                                .filter(body -> byBody.getOrDefault(body, List.of()).stream()
                                        .allMatch(delivery -> delivery.deleteBegan() == Journal.Run.NEVER))
                                .map("sqs loss: message %s was confirmed, and no consumer got to delete it"::formatted),
                        byBody.values().stream().flatMap(SqsRules::ofOneMessage),
                        deliveries.stream()
                                .filter(delivery -> overtakes(delivery, byBody))
                                .map("sqs order: %s came before the message ahead of it was deleted"::formatted))
                .flatMap(violations -> violations);
    }

    private static Stream<String> ofOneMessage(List<Delivery> byCount) {
        List<String> violations = new ArrayList<>();
        for (int i = 1; i < byCount.size(); i++) {
            Delivery earlier = byCount.get(i - 1);
            Delivery later = byCount.get(i);
            if (!later.messageId().equals(earlier.messageId())) {
                violations.add("sqs duplicate: %s is another message than %s".formatted(later, earlier));
            } else if (later.receivedAt() < earlier.heldUntil() && earlier.receivedAt() < later.heldUntil()) {
                violations.add("sqs visibility: %s came while %s was in flight".formatted(later, earlier));
            } else if (earlier.deletedAt() < earlier.heldUntil() && later.askedAt() > earlier.deletedAt()) {
                violations.add("sqs delete: %s came after %s was deleted in time".formatted(later, earlier));
            }
        }
        return violations.stream();
    }

    /** A FIFO message may come only in one batch with the one ahead of it, or once that one's deletion has been asked for. */
    private static boolean overtakes(Delivery delivery, Map<String, List<Delivery>> byBody) {
        String[] groupAndNumber = delivery.body().split(" ");
        long ahead = Long.parseLong(groupAndNumber[1]) - 1;
        return !groupAndNumber[0].equals(SqsClients.NO_GROUP)
                && ahead > 0
                && byBody.getOrDefault(groupAndNumber[0] + ' ' + ahead, List.of()).stream()
                        .noneMatch(other ->
                                other.askedAt() == delivery.askedAt() || other.deleteBegan() < delivery.receivedAt());
    }
}
