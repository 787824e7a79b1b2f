package dev.rowcall.internal.store.connection;

import dev.rowcall.internal.model.WorkerId;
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
 * Labels the transactions of one handler call with their worker's id, so that {@code LostTransactions} can end them if
 * the worker freezes. The label ends with the transaction, so it never stays on a connection that a pool or pooler has
 * given to someone else.
 */
public final class TransactionLabel {

    /** SET takes no snapshot, so the handler's first statement still fixes a REPEATABLE READ transaction's view. */
    private static final String SET_NAME = "SET LOCAL application_name = '";

    /** Ends the transaction if no other process is allowed to. A live worker has given up on the attempt by then. */
    private static final String SET_IDLE_TIMEOUT = "; SET LOCAL idle_in_transaction_session_timeout = ";

    private static final Duration TIMEOUT_MARGIN = Duration.ofSeconds(1);
    private static final ThreadLocal<@Nullable TransactionLabel> CURRENT = new ThreadLocal<>();

    private final HostDatabase database;
    private final String statement;
    private @Nullable ConnectionHolder labelled;

    /** {@code timeout} is the handler's timeout. */
    public TransactionLabel(HostDatabase database, WorkerId worker, Duration timeout) {
        this.database = database;
        long millis = timeout.plus(TIMEOUT_MARGIN).toMillis();
        this.statement =
                SET_NAME + nameOf(worker) + "'" + (millis > Integer.MAX_VALUE ? "" : SET_IDLE_TIMEOUT + millis);
    }

    public static String nameOf(WorkerId worker) {
        return "rowcall handler " + Long.toHexString(worker.id());
    }

    /** Until {@link #leave}, each transaction that this thread begins on the queue's database gets this label. */
    public void enter() {
        CURRENT.set(this);
    }

    public static void leave() {
        CURRENT.remove();
    }

    /** The statement that labels a transaction of this thread's handler, if it is running one. */
    static @Nullable String statement() {
        TransactionLabel label = CURRENT.get();
        return label == null ? null : label.statement;
    }

    /** Labels a writable transaction that this thread has just begun, if the thread is running a handler. */
    static void begun(HostDatabase database, ConnectionHolder holder) {
        TransactionLabel label = CURRENT.get();
        if (label == null || label.database != database) {
            return;
        }
        try {
            Connection connection = holder.getConnection();
            // A lazy DataSource has not chosen its route yet, and must not be forced to.
            if (!(connection instanceof ConnectionProxy) && connection.isWrapperFor(PGConnection.class)) {
                label.set(holder);
            }
        } catch (SQLException | DataAccessException e) {
            // Throwing here would leave the transaction open. Its first statement will get the same error.
            LoggerFactory.getLogger(TransactionLabel.class).debug("Could not label a handler's transaction", e);
        }
    }

    /** Labels the current transaction if it has no label yet, and throws if that fails. */
    static void require(ConnectionHolder holder) {
        TransactionLabel label = CURRENT.get();
        if (label != null && label.labelled != holder) {
            label.set(holder);
        }
    }

    private void set(ConnectionHolder holder) {
        if (!statement.equals(TransactionChain.labelOf(holder))) {
            database.sql().query(statement).run();
        }
        labelled = holder;
    }
}
