package dev.rowcall.internal.store.migration;

import dev.rowcall.internal.store.connection.ConnectionRenewal;
import dev.rowcall.internal.store.connection.Connector;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;

/**
 * Builds the indexes that a migration has left out because their tables are large. {@code CREATE INDEX CONCURRENTLY}
 * blocks no writes, but it waits for every older transaction. So the start waits only a while, and the build goes on in
 * the background. If the process ends first, the next start builds the rest.
 */
final class IndexBuilder {
    private static final Logger LOG = LoggerFactory.getLogger(IndexBuilder.class);
    private static final Duration WAIT_AT_START = Duration.ofSeconds(30);

    private static final String MISSING = "SELECT name, indexed, definition FROM rowcall.missing_index";

    /** Two builds would deadlock. The lock is a transaction's, because behind a pooler a session's would never end. */
    private static final String TRY_LOCK =
            "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_try_advisory_xact_lock(:key)";

    /** Any statement that needs no snapshot makes the server drop the last one's, for which the build would wait. */
    private static final String STAY_OPEN = "SET LOCAL idle_in_transaction_session_timeout = 0";

    private final Connector owner;
    private final String schema;

    IndexBuilder(Connector owner, String schema) {
        this.owner = owner;
        this.schema = schema;
    }

    static List<Index> missing(Sql sql) {
        return sql.query(MISSING).list(row -> new Index(row.getString(1), row.getString(2), row.getString(3)));
    }

    void start() {
        CompletableFuture.supplyAsync(
                        this::tryBuild,
                        work -> ConnectionRenewal.threads("rowcall-indexes")
                                .newThread(work)
                                .start())
                .completeOnTimeout(false, WAIT_AT_START.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private boolean tryBuild() {
        try (StartupConnection lockHolder = new StartupConnection(owner);
                StartupConnection builder = new StartupConnection(owner)) {
            Sql lock = new Sql(lockHolder, schema);
            try {
                if (lock.query(TRY_LOCK)
                        .param("key", lock.lockKey("the indexes"))
                        .single(row -> row.getBoolean(1))) {
                    lock.query(STAY_OPEN).run();
                    Sql sql = new Sql(builder, schema);
                    missing(sql).forEach(index -> build(sql, index));
                }
            } finally {
                lock.query("ROLLBACK").run();
            }
            return true;
        } catch (DataAccessException e) {
            LOG.warn("An index could not be built: {}. The next start tries again.", DatabaseErrors.rootMessage(e));
            return false;
        }
    }

    private void build(Sql sql, Index index) {
        LOG.info(
                "Building the index {}. Jobs run meanwhile. The build waits for transactions that are open now.",
                index.name());
        // A build that was interrupted has left an invalid index.
        sql.query("DROP INDEX CONCURRENTLY IF EXISTS rowcall." + index.name()).run();
        sql.query("CREATE INDEX CONCURRENTLY %s ON rowcall.%s %s"
                        .formatted(index.name(), index.table(), index.definition()))
                .run();
        LOG.info("Built the index {}", index.name());
    }

    record Index(String name, String table, String definition) {}
}
