package dev.rowcall.internal.store.connection;

import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.store.LostTransactions;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;

/**
 * Marks the transactions of one call of a handler as its worker's, so that {@link LostTransactions} can end them if that
 * worker freezes. The mark ends with the transaction, so it is never on a connection that the pool, or a pooler, has
 * given to someone else.
 */
public final class TransactionLabel {

    /** SET takes no snapshot, so the handler's first statement still decides what a REPEATABLE READ transaction sees. */
    private static final String NAME = "SET LOCAL application_name = '";

    /** For when no other process may end the transaction. A live worker has given up on the attempt by then. */
    private static final String BOUND = "; SET LOCAL idle_in_transaction_session_timeout = ";

    private static final Duration PAST_THE_TIMEOUT = Duration.ofSeconds(1);
    private static final ThreadLocal<@Nullable TransactionLabel> CURRENT = new ThreadLocal<>();

    private final HostDatabase host;
    private final WorkerId worker;
    private final Duration timeout;
    private @Nullable ConnectionHolder marked;

    /** {@code timeout} is that of the call. */
    public TransactionLabel(HostDatabase host, WorkerId worker, Duration timeout) {
        this.host = host;
        this.worker = worker;
        this.timeout = timeout;
    }

    public static String nameOf(WorkerId worker) {
        return "rowcall handler " + Long.toHexString(worker.id());
    }

    /** Until {@link #leave}, each transaction that this thread begins on the queue's database gets this mark. */
    public void enter() {
        CURRENT.set(this);
    }

    public static void leave() {
        CURRENT.remove();
    }

    /** The current thread has begun a transaction that may write. */
    static void begun(HostDatabase host, ConnectionHolder holder) {
        TransactionLabel mark = CURRENT.get();
        if (mark == null || mark.host != host) {
            return;
        }
        try {
            Connection connection = holder.getConnection();
            // A lazy DataSource has yet to choose its route, and must not be made to.
            if (!(connection instanceof ConnectionProxy) && connection.isWrapperFor(PGConnection.class)) {
                mark.set(holder);
            }
        } catch (SQLException | DataAccessException e) {
            // Thrown from here, it would leave the transaction open. Its first statement meets the same fault.
            LoggerFactory.getLogger(TransactionLabel.class).debug("Could not mark a handler's transaction", e);
        }
    }

    /** Marks the current transaction unless it has the mark, and throws if it cannot. */
    static void require(ConnectionHolder holder) {
        TransactionLabel mark = CURRENT.get();
        if (mark != null && mark.marked != holder) {
            mark.set(holder);
        }
    }

    private void set(ConnectionHolder holder) {
        long millis = timeout.plus(PAST_THE_TIMEOUT).toMillis();
        host.sql()
                .query(NAME + nameOf(worker) + "'" + (millis > Integer.MAX_VALUE ? "" : BOUND + millis))
                .run();
        marked = holder;
    }
}
