package dev.rowcall.faults.checker;

import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.Listeners;
import dev.rowcall.faults.worker.Station;
import dev.rowcall.faults.worker.Task;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The promises about jobs that something else makes: a topic, a job's end, an application event, a handler or a schedule. */
record MessageRules(History history) {
    Stream<String> violations() {
        return Stream.of(topics(), events(), followUps(), ticks(), hooks(), listeners())
                .flatMap(violations -> violations);
    }

    private Stream<String> topics() {
        return history.testimony().sentBySerial.entrySet().stream()
                .filter(sent -> sent.getValue().item().destination().equals(Station.TOPIC))
                .filter(sent -> sent.getValue().confirmedAt() != Journal.Run.NEVER
                        || history.produced().containsKey(sent.getKey()))
                .map(sent -> history.produced().getOrDefault(sent.getKey(), List.of()).stream()
                        .flatMap(id -> Stream.ofNullable(history.lives().get(id)))
                        .toList())
                .filter(jobs ->
                        !jobs.stream().map(Life::station).sorted().toList().equals(Station.SUBSCRIBERS))
                .map(jobs -> "topic: a message became " + jobs);
    }

    /** Nobody retries a payment, so each ends once. */
    private Stream<String> events() {
        return differences(
                "event",
                history.on(Station.PAYMENTS)
                        .filter(life -> life.is("succeeded") || life.is("failed"))
                        .map(Life::id),
                history.all().map(Life::about).filter(id -> id != 0));
    }

    /** Nobody retries or cancels a code, so each ends once, and its hook must have taken effect once with its last error. */
    private Stream<String> hooks() {
        Stream<String> wrongErrors = heardBy(Listeners.HOOKS)
                .filter(hook -> !history.lives().get(hook.about()).hadError(hook.error()))
                .map(hook -> "hook: " + hook + " has an error that its job has not");
        return Stream.concat(
                wrongErrors,
                differences(
                        "hook",
                        history.on(Station.CODES)
                                .filter(life -> life.is("failed") || life.is("cancelled"))
                                .map(Life::id),
                        heardBy(Listeners.HOOKS).map(History.Heard::about)));
    }

    /** An event is published in the transaction of each code. */
    private Stream<String> listeners() {
        return Stream.of(Listeners.OF_THE_CLASS, Listeners.OF_THE_INTERFACE)
                .flatMap(queue -> differences(
                        "listener",
                        history.on(Station.CODES).map(Life::serial),
                        heardBy(queue).map(History.Heard::about)));
    }

    private Stream<History.Heard> heardBy(String queue) {
        return history.heard().stream().filter(heard -> heard.queue().equals(queue));
    }

    private Stream<String> followUps() {
        return differences(
                "follow-up",
                history.all()
                        .filter(life -> life.is("succeeded")
                                && life.sent() != null
                                && life.sent().item().task().fate() == Task.Fate.FOLLOWS_UP)
                        .map(Life::serial),
                history.all().filter(life -> life.serial() < 0).map(life -> -life.serial()));
    }

    private static Stream<String> differences(String rule, Stream<Long> expected, Stream<Long> actual) {
        Map<Long, Integer> surplus = new TreeMap<>();
        expected.forEach(key -> surplus.merge(key, -1, Integer::sum));
        actual.forEach(key -> surplus.merge(key, 1, Integer::sum));
        return surplus.entrySet().stream()
                .filter(count -> count.getValue() != 0)
                .map(count -> "%s: %+d for %d".formatted(rule, count.getValue(), count.getKey()));
    }

    /** Each second has one job, but for those that were missed while nobody could tick, which the late one before them stands for. */
    private Stream<String> ticks() {
        List<Life> ticks = history.all()
                .filter(life -> life.tick() != 0)
                .sorted(Comparator.comparingLong(Life::tick))
                .toList();
        List<String> violations = new ArrayList<>();
        Life last = null;
        for (Life tick : ticks) {
            if (tick.createdMicros() < TimeUnit.SECONDS.toMicros(tick.tick())) {
                violations.add("tick: " + tick + " was made early");
            }
            if (last != null && tick.tick() == last.tick()) {
                violations.add("tick: " + tick + " repeats " + last);
            } else if (last != null && TimeUnit.SECONDS.toMicros(tick.tick() - 1) > last.createdMicros()) {
                violations.add("tick: some are missing before " + tick);
            }
            last = tick;
        }
        if (last == null || TimeUnit.SECONDS.toMicros(last.tick() + 1) < history.micros(history.testimony().calmAt)) {
            violations.add("tick: the schedule did not resume");
        }
        return violations.stream();
    }
}
