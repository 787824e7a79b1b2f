package dev.rowcall.faults.checker;

import dev.rowcall.faults.load.Testimony;
import dev.rowcall.faults.worker.Station;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The promises that hold between jobs. A frozen worker's run may overlap anything, so they go by each job's decisive run,
 * which no fault excuses.
 */
record OrderRules(History history) {
    Stream<String> violations() {
        return Stream.of(
                        sharing("group").flatMap(group -> Stream.concat(atOnce("group", group, 1), outOfOrder(group))),
                        sharing("debounce")
                                .flatMap(key -> Stream.concat(atOnce("debounce", key, 1), supersededByNone(key))),
                        falseDuplicates(),
                        sharing("unique").flatMap(key -> crowded("unique", key, this::surelyUnfinishedFrom, 1)),
                        Stream.of(Station.PARTNER, Station.SCRATCH)
                                .flatMap(station ->
                                        atOnce("limit", history.on(station).toList(), Station.CAP)),
                        tooFast(),
                        history.all().flatMap(this::beforeItsParents))
                .flatMap(violations -> violations);
    }

    private Stream<List<Life>> sharing(String option) {
        return history
                .all()
                .filter(life -> life.option(option).isPresent())
                .collect(Collectors.groupingBy(life -> List.of(life.station(), life.option(option))))
                .values()
                .stream();
    }

    private static Stream<String> atOnce(String rule, List<Life> lives, int most) {
        return crowded(rule, lives, Life::result, most);
    }

    /** Finds where more than so many of the spans overlap, each from its given start to the end of its decisive run. */
    private static Stream<String> crowded(String rule, List<Life> lives, ToLongFunction<Life> start, int most) {
        List<String> violations = new ArrayList<>();
        PriorityQueue<Life> open = new PriorityQueue<>(Comparator.comparingLong(OrderRules::end));
        lives.stream()
                .filter(life -> life.decisive().isPresent())
                .sorted(Comparator.comparingLong(start))
                .forEach(life -> {
                    while (!open.isEmpty() && end(open.peek()) < start.applyAsLong(life)) {
                        open.remove();
                    }
                    if (open.size() >= most) {
                        violations.add("%s: %s was there beside %s"
                                .formatted(rule, life, open.stream().limit(most).toList()));
                    }
                    open.add(life);
                });
        return violations.stream();
    }

    private static Stream<String> supersededByNone(List<Life> byId) {
        return Stream.of(byId.get(byId.size() - 1))
                .filter(last -> last.hadError("superseded"))
                .map(last -> "debounce: " + last + " is the newest of its key");
    }

    /** A job is dropped only for one with its key that had not finished. A commit can come long after the time that it stores. */
    private Stream<String> falseDuplicates() {
        return history.testimony().confirmed.stream()
                .filter(made -> !made.created())
                .filter(made -> {
                    Testimony.Sent sent = history.testimony().sentBySerial.get(made.serial());
                    Life holder = history.lives().get(made.id());
                    return holder == null
                            ? !sent.item().destination().equals(Station.SCRATCH.queue())
                            : !holder.option("unique")
                                            .equals(Optional.ofNullable(
                                                    sent.item().options().get("unique")))
                                    || (holder.finishedMicros() > 0
                                            && holder.finishedMicros()
                                                    < history.micros(sent.began()) - TimeUnit.SECONDS.toMicros(30));
                })
                .map(made -> "unique: order %d was dropped for job %d, which did not have the key"
                        .formatted(made.serial(), made.id()));
    }

    /** One that failed or was cancelled on the way gave up its key for a while. */
    private long surelyUnfinishedFrom(Life life) {
        boolean mayHaveEnded = !life.errors().isEmpty() || history.mayHaveBeenCancelled(life);
        return mayHaveEnded
                ? life.result()
                : Math.min(life.result(), life.sent().confirmedAt());
    }

    /** No job starts before the end of one whose enqueue had committed when its own began. */
    private Stream<String> outOfOrder(List<Life> group) {
        Deque<Life> ahead = group.stream()
                .filter(life -> life.decisive().isPresent() && !history.mayHaveBeenCancelled(life))
                .sorted(Comparator.comparingLong(life -> life.sent().confirmedAt()))
                .collect(Collectors.toCollection(ArrayDeque::new));
        List<String> violations = new ArrayList<>();
        Life last = null;
        for (Life life : group.stream()
                .sorted(Comparator.comparingLong(next -> next.sent().began()))
                .toList()) {
            while (!ahead.isEmpty()
                    && ahead.peek().sent().confirmedAt() < life.sent().began()) {
                Life earlier = ahead.remove();
                last = last == null || end(earlier) > end(last) ? earlier : last;
            }
            if (last != null && !life.runs().isEmpty() && life.runs().get(0).began() < end(last)) {
                violations.add("order: %s started before the end of %s".formatted(life, last));
            }
        }
        return violations.stream();
    }

    /** The rate limits claims, and the database has the time of each job's last. */
    private Stream<String> tooFast() {
        long[] claims = history.on(Station.METERED)
                .mapToLong(Life::claimedMicros)
                .filter(at -> at > 0)
                .sorted()
                .toArray();
        return IntStream.range(Station.PER_SECOND, claims.length)
                .filter(i -> claims[i] - claims[i - Station.PER_SECOND] < TimeUnit.SECONDS.toMicros(1))
                .mapToObj(i -> "rate: more than %d claims in the second up to %s"
                        .formatted(Station.PER_SECOND, Instant.EPOCH.plus(claims[i], ChronoUnit.MICROS)));
    }

    private Stream<String> beforeItsParents(Life child) {
        return history.parents(child).stream()
                .filter(parent -> !child.runs().isEmpty()
                        && Optional.ofNullable(history.lives().get(parent))
                                .flatMap(Life::decisive)
                                .filter(run -> run.ended() < child.runs().get(0).began())
                                .isEmpty())
                .map(parent -> "dependency: %s started before job %d had succeeded".formatted(child, parent));
    }

    private static long end(Life life) {
        return life.decisive().orElseThrow().ended();
    }
}
