package dev.rowcall.internal.store;

import dev.rowcall.internal.settings.QueueSettings;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import tools.jackson.databind.json.JsonMapper;

/** Turns wakes into ready jobs, a batch at a time. One thread may use it. The migrations describe how it works. */
public final class Unblocker {
    private static final String UNBLOCK = """
            SELECT next_xid::text, open_xids::text, stalled, is_full, again, moved,
                pg_snapshot_xmax(pg_current_snapshot())::text, readied::text
            FROM rowcall.unblock(:key, :defaults::jsonb, :nextXid::xid8, :openXids::xid8[])
            """;

    private final Sql sql;
    private final Supplier<QueueSettings> defaults;
    private long nextXid;
    private String openXids = "{}";

    public Unblocker(PrivatePool pool, Supplier<QueueSettings> defaults) {
        this.sql = pool.sql();
        this.defaults = defaults;
    }

    /** Starts from the top again. After a failover, transaction ids that it has passed may have been given out anew. */
    public void rewind() {
        nextXid = 0;
    }

    public Step step() {
        return sql.single(
                UNBLOCK,
                Map.of(
                        "key",
                        sql.lockKey("the unblocking"),
                        "defaults",
                        QueueRows.write(defaults.get()),
                        "nextXid",
                        Long.toString(nextXid),
                        "openXids",
                        openXids),
                row -> {
                    nextXid = Long.parseLong(row.getString(1));
                    openXids = row.getString(2);
                    return new Step(
                            List.of(JsonMapper.shared().readValue(row.getString("readied"), Waiting[].class)),
                            Sql.ids(row, "stalled"),
                            row.getBoolean("is_full"),
                            row.getBoolean("again"),
                            row.getBoolean("moved"),
                            nextXid,
                            Long.parseLong(row.getString(7)));
                });
    }

    /**
     * What one batch did.
     *
     * @param readied for each queue, the earliest of the jobs that its pollers must hear of
     * @param stalled running parents whose end will leave no wake, so that they must be looked at again
     * @param full whether more wakes may have been waiting
     * @param again whether it has left wakes of its own
     * @param moved whether it got anything done
     * @param reached the transaction id up to which wakes have been taken
     * @param newest the id up to which there were any
     */
    public record Step(
            List<Waiting> readied,
            List<Long> stalled,
            boolean full,
            boolean again,
            boolean moved,
            long reached,
            long newest) {}
}
