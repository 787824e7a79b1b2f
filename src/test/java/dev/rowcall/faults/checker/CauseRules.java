package dev.rowcall.faults.checker;

import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Station;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Only a purge removes a job, no claim passes a pause, and only a worker that died or was cut off loses its jobs. */
record CauseRules(History history) {
    /** The suite's clock and the database's are compared to within this, in microseconds. */
    private static final long MARGIN = 5000;

    /** How long a worker may need for its next heartbeat once its network is back, since its old sockets must time out. */
    private static final Duration RECONNECT = Rig.LEASE.multipliedBy(3);

    Stream<String> violations() {
        return Stream.of(purges(), pauses(), losses()).flatMap(violations -> violations);
    }

    /** The times in which a queue was certainly paused. */
    Stream<Window> pausedWindows() {
        return history.testimony().pauses.stream()
                .map(pause -> new Window(
                        pause.station(),
                        history.micros(pause.confirmedAt()) + MARGIN,
                        history.witness().resumes().getOrDefault(pause.station().queue(), List.of()).stream()
                                .filter(at -> at > history.micros(pause.began()) - MARGIN)
                                .findFirst()
                                .orElse(Long.MAX_VALUE)))
                .filter(window -> window.from() < window.to());
    }

    private Stream<String> purges() {
        return history.witness().deletions().entrySet().stream()
                .filter(gone -> !history.lives().containsKey(gone.getKey()) && !isPurge(gone.getValue()))
                .map(gone -> "purge: job %d was deleted while %s, and no purge of that state was under way"
                        .formatted(gone.getKey(), gone.getValue().state()));
    }

    private boolean isPurge(Witness.Deletion deletion) {
        return history.testimony().purges.stream()
                .anyMatch(purge -> purge.states().contains(deletion.state())
                        && history.micros(purge.began()) - MARGIN < deletion.at()
                        && deletion.at() < history.micros(purge.ended()) + MARGIN);
    }

    private Stream<String> pauses() {
        Map<Station, NavigableMap<Long, Life>> claims = new EnumMap<>(Station.class);
        history.all()
                .forEach(life -> claims.computeIfAbsent(life.station(), any -> new TreeMap<>())
                        .put(life.claimedMicros(), life));
        return pausedWindows()
                .flatMap(
                        window -> claims
                                .getOrDefault(window.station(), new TreeMap<>())
                                .subMap(window.from(), window.to())
                                .values()
                                .stream())
                .map("pause: %s was claimed while its queue was paused"::formatted);
    }

    private Stream<String> losses() {
        return history.witness().losses().stream()
                .filter(loss -> !hadDied(loss) && !wasCutOff(loss))
                .map(loss ->
                        "worker lost: job %d was taken at %s from process %d, which had neither died nor been cut off"
                                .formatted(loss.job(), Instant.EPOCH.plus(loss.at(), ChronoUnit.MICROS), loss.pid()));
    }

    private boolean hadDied(Witness.Loss loss) {
        return history.exits().stream()
                .anyMatch(exit -> exit.pid() == loss.pid() && history.micros(exit.at()) < loss.at());
    }

    private boolean wasCutOff(Witness.Loss loss) {
        return history.testimony().isolations.stream()
                .anyMatch(span -> history.micros(span.began()) < loss.at()
                        && loss.at() < history.micros(span.ended() + RECONNECT.toNanos())
                        && span.node().hasRun(loss.pid()));
    }

    record Window(Station station, long from, long to) {}
}
