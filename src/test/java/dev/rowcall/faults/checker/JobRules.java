package dev.rowcall.faults.checker;

import dev.rowcall.faults.load.Operator;
import dev.rowcall.faults.load.Testimony;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.Task;
import dev.rowcall.faults.worker.WorkerApplication;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The promises about each job by itself. */
record JobRules(History history) {
    Stream<String> violations() {
        return Stream.of(commits(), losses(), history.all().flatMap(this::of), crashes())
                .flatMap(violations -> violations);
    }

    /** A job exists, and runs, only if the business data committed with it. */
    private Stream<String> commits() {
        Stream<String> ran = history.runs().stream()
                .filter(run -> run.serial() > 0 && !hasCommitted(run.serial(), run.id()))
                .map(run -> "rollback: job " + run.id() + " ran, and its transaction did not commit");
        Stream<String> stored = history.all()
                .filter(life -> life.serial() > 0 && !hasCommitted(life.serial(), life.id()))
                .map(life -> "rollback: " + life + " exists, and its transaction did not commit");
        return Stream.concat(ran, stored);
    }

    private boolean hasCommitted(long serial, long id) {
        return history.produced().getOrDefault(serial, List.of()).contains(id)
                && !history.testimony().sentBySerial.get(serial).rollsBack();
    }

    private Stream<String> losses() {
        Stream<String> forgotten = history.testimony().confirmed.stream()
                .filter(made -> made.created() && !hasCommitted(made.serial(), made.id()))
                .map(made -> "loss: the commit of job " + made.id() + " was confirmed, and is gone");
        Stream<String> missing = history.produced().entrySet().stream()
                .flatMap(order -> order.getValue().stream()
                        .filter(id -> !history.lives().containsKey(id) && !mayHaveBeenPurged(id))
                        .map(id -> "loss: job " + id + " committed, and is gone"));
        return Stream.concat(forgotten, missing);
    }

    /** {@link CauseRules} matches each deletion with its purge. */
    private boolean mayHaveBeenPurged(long id) {
        return history.witness().deletions().containsKey(id)
                && !history.effects().containsKey(id);
    }

    private Stream<String> of(Life life) {
        Map<String, Boolean> kept = Map.of(
                "stranded: %s has not finished",
                life.is("succeeded") || life.is("failed") || life.is("cancelled"),
                "ending: %s had no cause to end so",
                hasCause(life),
                "effect: %s has left " + life.effects().size()
                        + " entries in the ledger, which are not those of its one success",
                life.effects()
                        .equals(
                                life.is("succeeded") && life.station().writesLedger()
                                        ? List.of(life.result())
                                        : List.of()),
                "attempts: %s had too many",
                isWithinAttempts(life),
                "overlap: %s ran twice at once, and was never taken from its worker",
                !overlaps(life.runs()) || mayOverlap(life),
                "early: %s started before it was due",
                !isEarly(life),
                "expiry: %s was claimed after its deadline, or expired before it",
                life.claimedMicros() <= deadline(life)
                        && (!life.hadError("expired") || life.finishedMicros() >= deadline(life)));
        return kept.entrySet().stream()
                .filter(rule -> !rule.getValue())
                .map(rule -> rule.getKey().formatted(life));
    }

    private boolean hasCause(Life life) {
        Testimony testimony = history.testimony();
        if (testimony.cancels.getOrDefault(life.id(), false) && !testimony.retries.containsKey(life.id())) {
            return life.is("cancelled");
        }
        return switch (life.state()) {
            case "succeeded" ->
                life.decisive().filter(run -> run.ended() != Journal.Run.NEVER).isPresent();
            case "failed" -> life.attempts() >= life.station().maxAttempts() || givesUp(life);
            case "cancelled" ->
                testimony.cancels.containsKey(life.id())
                        || life.hadError("expired")
                        || (life.hadError("superseded")
                                && life.option("debounce").isPresent())
                        || history.parents(life).stream()
                                .map(history.lives()::get)
                                .anyMatch(parent -> parent == null || history.mayHaveBeenCancelled(parent));
            default -> true;
        };
    }

    /** In microseconds since 1970. */
    private static long deadline(Life life) {
        return life.option("expireAt")
                .map(time -> ChronoUnit.MICROS.between(Instant.EPOCH, Instant.parse(time)))
                .orElse(Long.MAX_VALUE);
    }

    private static boolean givesUp(Life life) {
        return life.sent() != null && life.sent().item().task().fate() == Task.Fate.GIVES_UP_ONCE;
    }

    private boolean isWithinAttempts(Life life) {
        long rounds = 1L + history.testimony().retries.getOrDefault(life.id(), 0);
        // A snooze spends no attempt, and the handler that asks for it has started by then.
        boolean snoozes = life.sent() != null && life.sent().item().task().fate() == Task.Fate.SNOOZES_AT_RANDOM;
        if (life.station().maxAttempts() == 1 && life.runs().size() > 1 && !snoozes) {
            return false;
        }
        long most = life.station() == Operator.RETRIED_IN_BULK
                ? Integer.MAX_VALUE
                : rounds * life.station().maxAttempts();
        // An attempt is spent only by an error, or by the success or the cancel that ends a round.
        return life.attempts() <= Math.min(most, life.errors().size() + rounds)
                && life.runs().stream().allMatch(run -> run.attempt() <= most);
    }

    private boolean mayOverlap(Life life) {
        return life.hadError("worker lost", "timeout", "visibility lapsed")
                || history.mayHaveBeenCancelled(life)
                || life.runs().stream().anyMatch(this::outlastedAShutdown);
    }

    /** A handler that is stuck on a silent socket ignores its interrupt. */
    private boolean outlastedAShutdown(Journal.Run run) {
        return history.exits().stream()
                .anyMatch(exit -> exit.pid() == run.pid()
                        && exit.code() == 143
                        && exit.at() - run.ended() < Rig.LONGEST_SHUTDOWN.toNanos());
    }

    /** A run that never ended was in a process that died. */
    static boolean overlaps(List<Journal.Run> runs) {
        return IntStream.range(1, runs.size())
                .anyMatch(i -> runs.get(i - 1).ended() != Journal.Run.NEVER
                        && runs.get(i).began() < runs.get(i - 1).ended());
    }

    /** A retry makes a job due at once. */
    private boolean isEarly(Life life) {
        return life.sent() != null
                && !history.testimony().retries.containsKey(life.id())
                && !life.runs().isEmpty()
                && life.runs().get(0).began()
                        < life.sent().began()
                                + TimeUnit.MILLISECONDS.toNanos(
                                        life.sent().item().delayMillis());
    }

    /** A process may refuse to start while the database is away. Once ready, it ends only by SIGKILL, SIGTERM or a halt. */
    private Stream<String> crashes() {
        return history.exits().stream()
                .filter(exit -> exit.wasUp()
                        && !Set.of(137, 143, WorkerApplication.HALTED).contains(exit.code()))
                .map(exit -> "crash: process %d ended with code %d".formatted(exit.pid(), exit.code()));
    }
}
