package dev.rowcall.faults.checker;

import dev.rowcall.faults.load.Testimony;
import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.Station;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One job, as the database has it in the end and as the handlers saw it.
 *
 * @param sent null for a job that no producer ordered
 * @param result the time at which the run began that completed it, or 0
 * @param about the id of the job that it is a status event of, or 0
 * @param tick the second, since 1970, of the tick that made it, or 0
 * @param errors the types of its errors
 * @param effects the runs that the ledger has an entry of
 */
record Life(
        long id,
        Station station,
        String state,
        int attempts,
        long serial,
        long result,
        long about,
        long tick,
        long createdMicros,
        long claimedMicros,
        long finishedMicros,
        List<String> errors,
        Testimony.Sent sent,
        List<Journal.Run> runs,
        List<Long> effects) {

    boolean is(String wanted) {
        return state.equals(wanted);
    }

    /** The run that completed it. From its start to its end, the job was certainly unfinished and claimed. */
    Optional<Journal.Run> decisive() {
        return runs.stream().filter(run -> run.began() == result).findAny();
    }

    Optional<String> option(String name) {
        return Optional.ofNullable(sent).map(order -> order.item().options().get(name));
    }

    boolean hadError(String... types) {
        return Stream.of(types).anyMatch(errors::contains);
    }

    @Override
    public String toString() {
        return "job %d (%s, %s after %d attempts, errors %s)"
                .formatted(id, station.queue(), state, attempts, Set.copyOf(errors));
    }
}
