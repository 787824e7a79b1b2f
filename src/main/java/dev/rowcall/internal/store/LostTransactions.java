package dev.rowcall.internal.store;

import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.TransactionLabel;
import org.springframework.dao.DataAccessException;

/** Ends the transactions that carry a silent worker's {@link TransactionLabel}, whose locks its jobs' next attempts may need. */
public final class LostTransactions {

    private static final String END = """
            -- A copy of this database on the same server knows the same workers, and must leave their sessions alone.
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = :name AND datname = current_database()
            """;

    /** A role that the connection has been set to has no power over the sessions of the user who logged in. */
    private static final String END_AS_LOGIN_USER = "SET LOCAL ROLE NONE;\n" + END;

    private static final String NOT_ALLOWED = "42501";

    private final RowcallTransactions transactions;

    LostTransactions(RowcallTransactions transactions) {
        this.transactions = transactions;
    }

    /** False if there are some that this database user may not end. */
    public boolean end(WorkerId silent) {
        return tryToEnd(END, silent) || tryToEnd(END_AS_LOGIN_USER, silent);
    }

    private boolean tryToEnd(String statement, WorkerId silent) {
        try {
            // The rollback restores the role. It does not take the signals back.
            return transactions.dryRun(() -> {
                transactions
                        .sql()
                        .query(statement)
                        .param("name", TransactionLabel.nameOf(silent))
                        .run();
                return true;
            });
        } catch (DataAccessException e) {
            if (DatabaseErrors.has(e, NOT_ALLOWED)) {
                return false;
            }
            throw e;
        }
    }
}
