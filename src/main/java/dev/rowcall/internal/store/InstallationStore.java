package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The sequence that job ids come from. A copy of the database by logical replication leaves it behind the ids in use. */
public final class InstallationStore {

    private static final Logger LOG = LoggerFactory.getLogger(InstallationStore.class);

    private static final String CATCH_UP = "SELECT id FROM rowcall.catch_up_job_ids() AS id WHERE id IS NOT NULL";

    private final Sql sql;

    public InstallationStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /**
     * Moves the sequence past every id in use, if it is behind. It costs a few index probes, never moves the sequence back, and
     * is safe while other processes enqueue.
     *
     * @return whether the sequence was behind
     */
    public boolean catchUp() {
        Optional<Long> moved = sql.optional(CATCH_UP, Map.of(), row -> row.getLong(1));
        moved.ifPresent(id -> LOG.warn(
                "The sequence of job ids was behind the ids in use, as it is after a copy by logical replication."
                        + " New jobs now get ids above {}.",
                id));
        return moved.isPresent();
    }
}
