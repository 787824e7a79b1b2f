package dev.rowcall.faults.checker;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * What the database itself has seen, which no call's answer could tell once that answer is lost. Times are the database's,
 * in microseconds since 1970.
 *
 * @param deletions the last time that each job of the purged queue left a table, by id
 * @param resumes when each queue's pause was lifted, just before that committed
 */
public record Witness(Map<Long, Deletion> deletions, Map<String, List<Long>> resumes, List<Loss> losses) {
    private static final String TRIGGERS = """
        CREATE TABLE seen_deletion (id bigint, state text, at timestamptz DEFAULT clock_timestamp());
        CREATE TABLE seen_resume (queue text, at timestamptz DEFAULT clock_timestamp());
        CREATE FUNCTION see_deletion() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            -- A job that fails or snoozes between a purge's read and its delete was rightly taken for ready.
            INSERT INTO seen_deletion VALUES (old.id, CASE
                WHEN old.state = 'ready' AND old.attempts = 0 AND old.run_at > clock_timestamp() + interval '50 ms' THEN 'scheduled' ELSE old.state END);
            RETURN NULL;
        END $$;
        CREATE FUNCTION see_resume() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO seen_resume VALUES (old.name); RETURN NULL; END';
        CREATE TRIGGER see_resume AFTER UPDATE ON rowcall.queue FOR EACH ROW WHEN (old.paused AND NOT new.paused) EXECUTE FUNCTION see_resume();
        CREATE TRIGGER see_deletion AFTER DELETE ON rowcall.job FOR EACH ROW WHEN (old.queue = 'scratch') EXECUTE FUNCTION see_deletion();
        CREATE TRIGGER see_deletion AFTER DELETE ON rowcall.finished_job FOR EACH ROW WHEN (old.queue = 'scratch') EXECUTE FUNCTION see_deletion()
        """;

    /** Rowcall's own schema leaves these out, because they slow every statement down. */
    private static final String INVARIANTS = """
        ALTER TABLE rowcall.job ADD CONSTRAINT claimed_exactly_while_running
            CHECK (num_nonnulls(claim, worker_id, lapses_at) = CASE state WHEN 'running' THEN 2 ELSE 0 END);
        ALTER TABLE rowcall.finished_job ADD CONSTRAINT finished_state CHECK (state IN ('succeeded', 'failed', 'cancelled'))
        """;

    private static final String LOSSES = """
        SELECT id, substring(error ->> 'message' FROM '(\\d+)@')::bigint, rowcall.micros((error ->> 'at')::timestamptz)
        FROM rowcall.any_job, jsonb_array_elements(errors) AS error WHERE error ->> 'type' = 'worker lost'
        """;

    /** Call this once the workers have made their schema. Each statement commits by itself, so none can deadlock with theirs. */
    public static void install(JdbcTemplate jdbc) {
        Stream.of((TRIGGERS + ";\n" + INVARIANTS).split(";\n(?=CREATE|ALTER)")).forEach(jdbc::execute);
    }

    static Witness read(JdbcTemplate jdbc) {
        Map<Long, Deletion> deletions = new HashMap<>();
        jdbc.query("SELECT id, state, rowcall.micros(at) FROM seen_deletion ORDER BY at", row -> {
            deletions.put(row.getLong(1), new Deletion(row.getString(2), row.getLong(3)));
        });
        Map<String, List<Long>> resumes = new HashMap<>();
        jdbc.query("SELECT queue, rowcall.micros(at) FROM seen_resume ORDER BY at", row -> {
            resumes.computeIfAbsent(row.getString(1), queue -> new ArrayList<>())
                    .add(row.getLong(2));
        });
        return new Witness(
                deletions,
                resumes,
                jdbc.query(LOSSES, (row, n) -> new Loss(row.getLong(1), row.getLong(2), row.getLong(3))));
    }

    record Deletion(String state, long at) {}

    /** An error {@code worker lost}, with the process that it blames. */
    record Loss(long job, long pid, long at) {}
}
