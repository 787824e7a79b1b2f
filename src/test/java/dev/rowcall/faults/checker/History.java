package dev.rowcall.faults.checker;

import dev.rowcall.faults.load.Testimony;
import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.Station;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * All that is known of a run once it is over.
 *
 * @param lives by id
 * @param produced the ids that committed orders noted, by serial
 * @param effects the ledger, by job id
 * @param heard what the hook and the event listeners have written
 * @param clockOffset the database's time, in nanoseconds since 1970, less the monotonic clock's
 */
public record History(
        Testimony testimony,
        List<Journal.Run> runs,
        List<Node.Exit> exits,
        Map<Long, Life> lives,
        Map<Long, List<Long>> produced,
        Map<Long, List<Long>> effects,
        List<Heard> heard,
        FlowRules flows,
        Witness witness,
        long clockOffset) {

    private static final String JOBS = """
        SELECT id, queue, state, attempts, payload ->> 'serial', result::text, payload ->> 'jobId',
            date_part('epoch', (headers ->> 'rowcall-tick')::timestamptz)::bigint,
            (date_part('epoch', created_at) * 1e6)::bigint, (date_part('epoch', started_at) * 1e6)::bigint,
            ARRAY(SELECT error ->> 'type' FROM jsonb_array_elements(errors) AS error),
                (date_part('epoch', finished_at) * 1e6)::bigint
        FROM rowcall.any_job
        -- Hooks, listeners and flows are judged by what they wrote, and SQS messages by what their clients saw.
        WHERE queue NOT LIKE '%.%' AND queue NOT LIKE 'sqs-%'
        """;

    public static History read(Rig rig, Testimony testimony) throws IOException {
        JdbcTemplate jdbc = rig.cluster().jdbc();
        Map<Long, List<Long>> effects = pairs(jdbc, "SELECT job_id, run_began FROM ledger");
        List<Journal.Run> runs = Journal.read(rig.folder());
        Map<Long, List<Journal.Run>> runsById = runs.stream().collect(Collectors.groupingBy(Journal.Run::id));
        Map<Long, Life> lives = new TreeMap<>();
        jdbc.query(JOBS, row -> {
            long id = row.getLong(1);
            Life life = new Life(
                    id,
                    Station.of(row.getString(2)),
                    row.getString(3).intern(),
                    row.getInt(4),
                    row.getLong(5),
                    row.getLong(6),
                    row.getLong(7),
                    row.getLong(8),
                    row.getLong(9),
                    row.getLong(10),
                    row.getLong(12),
                    List.of((String[]) row.getArray(11).getArray()),
                    testimony.sentBySerial.get(row.getLong(5)),
                    runsById.getOrDefault(id, List.of()),
                    effects.getOrDefault(id, List.of()));
            if (lives.put(id, life) != null) {
                testimony.violations.add("ending: " + life + " is stored twice");
            }
        });
        // The database runs on this machine, and its clock is never skewed.
        long clockOffset = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime();
        return new History(
                testimony,
                runs,
                rig.nodes().stream().flatMap(node -> node.exits().stream()).toList(),
                lives,
                pairs(jdbc, "SELECT serial, job_id FROM produced"),
                effects,
                jdbc.query(
                        "SELECT * FROM heard",
                        (row, n) -> new Heard(row.getString(1), row.getLong(2), row.getString(3))),
                FlowRules.check(jdbc),
                Witness.read(jdbc),
                clockOffset);
    }

    /** The broken promises, by the name of their rule. */
    public Map<String, List<String>> violations() {
        return Stream.of(
                        testimony.violations.stream(),
                        flows.violations().stream(),
                        new JobRules(this).violations(),
                        new CauseRules(this).violations(),
                        new SqsRules(testimony.messages, testimony.deliveries).violations(),
                        new OrderRules(this).violations(),
                        new MessageRules(this).violations())
                .flatMap(violations -> violations)
                .collect(
                        Collectors.groupingBy(violation -> violation.split(":")[0], TreeMap::new, Collectors.toList()));
    }

    /** The database's time, in microseconds since 1970, at this reading of the monotonic clock. */
    long micros(long nanos) {
        return TimeUnit.NANOSECONDS.toMicros(nanos + clockOffset);
    }

    Stream<Life> all() {
        return lives.values().stream();
    }

    Stream<Life> on(Station station) {
        return all().filter(life -> life.station() == station);
    }

    /** Whether it may have been cancelled on the way, and so have lost its place and its keys. */
    boolean mayHaveBeenCancelled(Life life) {
        return testimony.cancels.containsKey(life.id()) || life.hadError("parent cancelled", "superseded");
    }

    /** The ids of the jobs that it runs after. */
    List<Long> parents(Life life) {
        if (life.sent() == null) {
            return List.of();
        }
        return life.sent().item().afterPrevious()
                ? produced.getOrDefault(life.sent().previous(), List.of())
                : life.sent().item().parents();
    }

    private static Map<Long, List<Long>> pairs(JdbcTemplate jdbc, String query) {
        Map<Long, List<Long>> pairs = new HashMap<>();
        jdbc.query(query, row -> {
            pairs.computeIfAbsent(row.getLong(1), key -> new ArrayList<>(1)).add(row.getLong(2));
        });
        return pairs;
    }

    /**
     * The effect of one hook or listener.
     *
     * @param about the failed job's id, or the event's serial
     */
    record Heard(String queue, long about, String error) {}
}
