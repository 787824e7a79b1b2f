package dev.rowcall.faults.checker;

import dev.rowcall.faults.load.Fault;
import dev.rowcall.faults.load.Testimony;
import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Journal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Says what a run did, which hard cases it met, and how quickly killed workers' jobs started again. */
public record Report(History history) {
    /** Those that a run without faults would not show. */
    public Map<String, Long> met() {
        Map<String, Long> met = new LinkedHashMap<>();
        for (String type :
                List.of("worker lost", "timeout", "visibility lapsed", "superseded", "parent cancelled", "expired")) {
            met.put(
                    "jobs with the error `" + type + "`",
                    history.all().filter(life -> life.hadError(type)).count());
        }
        met.put(
                "jobs that committed though their producer was never told",
                history.all()
                        .filter(life -> life.sent() != null && life.sent().confirmedAt() == Journal.Run.NEVER)
                        .count());
        met.put(
                "jobs that ran beside their own next attempt",
                history.all().filter(life -> JobRules.overlaps(life.runs())).count());
        met.put(
                "jobs that were purged",
                history.produced().values().stream()
                        .flatMap(List::stream)
                        .filter(id -> !history.lives().containsKey(id))
                        .count());
        met.put(
                "pauses in which no claim may come",
                new CauseRules(history).pausedWindows().count());
        met.put("SQS messages that were confirmed", (long)
                history.testimony().messages.size());
        met.put(
                "SQS deliveries that were not the first",
                history.testimony().deliveries.stream()
                        .filter(delivery -> delivery.count() > 1)
                        .count());
        return met;
    }

    public String text(String heading) {
        Testimony testimony = history.testimony();
        Map<String, Object> rows = new LinkedHashMap<>();
        rows.put(
                "jobs that producers committed",
                history.produced().values().stream().mapToLong(List::size).sum());
        rows.put(
                "jobs that they rolled back",
                testimony.sentBySerial.values().stream()
                        .filter(Testimony.Sent::rollsBack)
                        .count());
        rows.put(
                "all jobs in the end",
                history.all().collect(Collectors.groupingBy(Life::state, TreeMap::new, Collectors.counting())));
        rows.put(
                "by queue",
                history.all().collect(Collectors.groupingBy(Life::station, TreeMap::new, Collectors.counting())));
        rows.put("runs of a handler or consumer", history.runs().size());
        rows.put(
                "faults",
                testimony.faults.size() + " "
                        + testimony.faults.stream()
                                .collect(Collectors.groupingBy(
                                        Testimony.Span::fault, TreeMap::new, Collectors.counting())));
        rows.put(
                "effects of hooks and event listeners",
                history.heard().stream()
                        .collect(Collectors.groupingBy(History.Heard::queue, TreeMap::new, Collectors.counting())));
        rows.put("flows", history.flows().met());
        rows.putAll(met());
        rows.put("from a death to a job's next start", recoveries(false));
        rows.put("the same, with no other fault in the way", recoveries(true));
        Map<String, List<String>> violations = history.violations();
        rows.put("violations", violations.values().stream().mapToInt(List::size).sum());
        return rows.entrySet().stream()
                        .map(row -> "| %s | %s |%n".formatted(row.getKey(), row.getValue()))
                        .collect(Collectors.joining("", "%s%n%n| | |%n| --- | --- |%n".formatted(heading), "\n"))
                + violations.values().stream()
                        .flatMap(ofRule -> ofRule.stream().limit(10))
                        .map(violation -> "- " + violation + '\n')
                        .collect(Collectors.joining());
    }

    /** For each process that died in the middle of jobs, the time until the first of those started again. */
    private String recoveries(boolean undisturbed) {
        Map<Long, Long> diedAt = history.exits().stream()
                .filter(exit -> exit.code() != 143)
                .collect(Collectors.toMap(Node.Exit::pid, Node.Exit::at, Math::max));
        Map<Long, Long> nextStart = new HashMap<>();
        history.all().filter(life -> life.hadError("worker lost")).forEach(life -> {
            for (int i = 1; i < life.runs().size(); i++) {
                Journal.Run lost = life.runs().get(i - 1);
                if (lost.ended() == Journal.Run.NEVER
                        && life.runs().get(i).began() > diedAt.getOrDefault(lost.pid(), Long.MAX_VALUE)) {
                    nextStart.merge(lost.pid(), life.runs().get(i).began(), Math::min);
                }
            }
        });
        double[] seconds = nextStart.entrySet().stream()
                .filter(next -> !undisturbed || isUndisturbed(diedAt.get(next.getKey()), next.getValue()))
                .mapToDouble(next -> (next.getValue() - diedAt.get(next.getKey())) / 1e9)
                .sorted()
                .toArray();
        return seconds.length == 0
                ? "none"
                : String.format(
                        Locale.ROOT,
                        "median %.1f s, longest %.1f s, of %d deaths under a lease of %d s",
                        seconds[seconds.length / 2],
                        seconds[seconds.length - 1],
                        seconds.length,
                        Rig.LEASE.toSeconds());
    }

    /** A worker judges others only after a whole lease without a gap in its own heartbeats. */
    private boolean isUndisturbed(long from, long to) {
        return history.testimony().faults.stream()
                .filter(span -> span.began() < to && span.ended() > from - Rig.LEASE.toNanos())
                .allMatch(span ->
                        span.fault() == Fault.KILL && Math.abs(span.ended() - from) < TimeUnit.SECONDS.toNanos(1));
    }
}
