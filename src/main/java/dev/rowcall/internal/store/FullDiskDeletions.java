package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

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

    private final Sql sql;
    private final long lockKey;

    public FullDiskDeletions(PrivatePool pool) {
        this.sql = pool.maintenanceSql();
        this.lockKey = UnblockStore.lockKey(sql);
    }

    /**
     * Runs a statement that deletes jobs. The statement's parameter {@code recorded} says whether it may also write rows.
     *
     * @param call binds the other parameters, and reads the result
     */
    <T> T delete(String text, Function<SqlStatement, T> call) {
        return DiskFull.orElse(
                () -> call.apply(sql.query(text).param("recorded", true)),
                () -> call.apply(
                        sql.query(BEGIN + text).param("recorded", false).param("key", lockKey)));
    }

    /** The repair that is needed, if any. A batch that throws, as it does while the disk is still full, can be run again. */
    public Optional<BatchWalk> neededRepair() {
        return sql.query(UNREPAIRED).param("key", lockKey).optional(row -> new Repair(row.getLong(1)));
    }

    private final class Repair implements BatchWalk {

        /** The sequence's value when the repair began. */
        private final long upTo;

        private int table;
        private long page;

        Repair(long upTo) {
            this.upTo = upTo;
        }

        @Override
        public boolean nextBatch() {
            if (table == STEPS.size()) {
                sql.query(REPAIRED).param("upTo", upTo).run();
                return false;
            }
            if (sql.query(STEPS.get(table))
                    .param("page", page)
                    .param("pages", PAGES_IN_A_STEP)
                    .single(row -> row.getBoolean(1))) {
                page += PAGES_IN_A_STEP;
            } else {
                table++;
                page = 0;
            }
            return true;
        }
    }
}
