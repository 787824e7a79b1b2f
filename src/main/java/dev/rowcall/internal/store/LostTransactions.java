package dev.rowcall.internal.store;

import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.TransactionLabel;
import org.springframework.dao.DataAccessException;

/** Ends the transactions with a silent worker's {@link TransactionLabel}. Its jobs' retries may need their locks. */
public final class LostTransactions {

    private static final String TERMINATE = """
            -- A copy of this database on the same server lists the same workers, and must not end their sessions.
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = :name AND datname = current_database()
            """;

    /** After SET ROLE, a connection may not end the sessions of the user that it logged in as. */
    private static final String TERMINATE_AS_LOGIN_USER = "SET LOCAL ROLE NONE;\n" + TERMINATE;

    private static final String INSUFFICIENT_PRIVILEGE = "42501";

    private final RowcallTransactions transactions;

    LostTransactions(RowcallTransactions transactions) {
        this.transactions = transactions;
    }

    /** Returns false if this database user is not allowed to end some of the transactions. */
    public boolean end(WorkerId worker) {
        return tryToEnd(TERMINATE, worker) || tryToEnd(TERMINATE_AS_LOGIN_USER, worker);
    }

    private boolean tryToEnd(String statement, WorkerId worker) {
        try {
            // The rollback restores the role. The terminated sessions stay terminated.
            return transactions.dryRun(() -> {
                transactions
                        .sql()
                        .query(statement)
                        .param("name", TransactionLabel.nameOf(worker))
                        .run();
                return true;
            });
        } catch (DataAccessException e) {
            if (DatabaseErrors.has(e, INSUFFICIENT_PRIVILEGE)) {
                return false;
            }
            throw e;
        }
    }
}
