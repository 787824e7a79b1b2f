package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Deletes jobs on a full disk too. A deletion normally writes rows that tell the jobs' groups and children of it. Where
 * there is no room for those it only sets a sequence, and a repair writes what is missing once there is.
 */
public final class FullDiskDeletions {

    private static final int PAGES_IN_A_STEP = 100;

    private static final String BEGIN = "SELECT rowcall.begin_unrecorded_deletion(:key);\n";

    private static final String UNREPAIRED = """
            -- The lock waits for a deletion that has set the sequence and not yet committed.
            SELECT last_value, pg_advisory_xact_lock(:key) FROM rowcall.unrecorded_deletion
            WHERE last_value > (SELECT coalesce(max(up_to), 0) FROM rowcall.repaired_deletion)
            """;

    private static final String WAKE = """
            WITH stretch AS MATERIALIZED (
                SELECT %2$s FROM %1$s WHERE ctid >= rowcall.page_start(:page) AND ctid < rowcall.page_start(:page + :pages)
            ), woken AS (
                INSERT INTO rowcall.wake (queue, line, job_id, first_id) SELECT DISTINCT *, NULL::bigint FROM (%3$s) orphan ON CONFLICT DO NOTHING
            )
            SELECT :page + :pages < rowcall.pages('%1$s')
            """;

    /** Lines whose holder is gone, lines whose first job may be, and edges that have lost an end. */
    private static final List<String> STEPS = List.of(
            WAKE.formatted(
                    "rowcall.turn",
                    "queue, line, job_id",
                    "SELECT queue, line, 0 FROM stretch WHERE (SELECT true FROM rowcall.any_job WHERE id = job_id) IS NULL"),
            WAKE.formatted(
                    "rowcall.job",
                    "queue, line, state",
                    "SELECT queue, line, 0 FROM stretch WHERE state = 'blocked' AND line <> ''"),
            WAKE.formatted("rowcall.edge", "parent, child, state", """
                    SELECT '' AS queue, '' AS line, job_id FROM stretch, unnest(ARRAY[child, CASE state WHEN 'open' THEN parent END]) AS job_id
                    WHERE job_id IS NOT NULL AND (SELECT true FROM rowcall.any_job WHERE id = job_id) IS NULL"""));

    private static final String REPAIRED = """
            WITH older AS (DELETE FROM rowcall.repaired_deletion WHERE up_to < :upTo)
            INSERT INTO rowcall.repaired_deletion VALUES (:upTo) ON CONFLICT DO NOTHING
            """;

    private final PrivatePool pool;
    private final long lockKey;

    public FullDiskDeletions(PrivatePool pool) {
        this.pool = pool;
        this.lockKey = UnblockStore.lockKey(pool.sql());
    }

    /** Runs a statement that deletes jobs. Its parameter {@code recorded} says whether it may write rows. */
    <T> List<T> delete(String statement, Map<String, ?> parameters, Sql.Reader<T> reader) {
        return DiskFull.orElse(
                () -> pool.listSlowly(statement, with(parameters, true), reader),
                () -> pool.listSlowly(BEGIN + statement, with(parameters, false), reader));
    }

    /** The first step of a repair, if one is needed. */
    public Optional<Repair> needed() {
        return pool.listSlowly(UNREPAIRED, Map.of("key", lockKey), row -> new Repair(row.getLong(1), 0, 0)).stream()
                .findFirst();
    }

    /** Takes one step, and returns the next if there is one. */
    public Optional<Repair> repair(Repair step) {
        if (step.table() == STEPS.size()) {
            pool.listSlowly(REPAIRED, Map.of("upTo", step.upTo()), row -> true);
            return Optional.empty();
        }
        boolean goesOn = pool.listSlowly(
                        STEPS.get(step.table()),
                        Map.of("page", step.page(), "pages", PAGES_IN_A_STEP),
                        row -> row.getBoolean(1))
                .get(0);
        return Optional.of(
                goesOn
                        ? new Repair(step.upTo(), step.table(), step.page() + PAGES_IN_A_STEP)
                        : new Repair(step.upTo(), step.table() + 1, 0));
    }

    private Map<String, Object> with(Map<String, ?> parameters, boolean recorded) {
        Map<String, Object> all = new HashMap<>(parameters);
        all.putAll(Map.of("key", lockKey, "recorded", recorded));
        return all;
    }

    /**
     * How far a repair has come.
     *
     * @param upTo the sequence's value when it began
     */
    public record Repair(long upTo, int table, long page) {}
}
