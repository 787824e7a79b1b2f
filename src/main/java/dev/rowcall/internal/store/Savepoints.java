package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.Sql;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

/**
 * Runs statements that may fail without harm to the transaction around them. With no transaction, each call has its own.
 * Not final, because {@link #on} proxies it.
 */
public class Savepoints {

    /** A deferred constraint would otherwise fail the commit, when nobody knows any more which row it was. */
    private static final String CHECK_NOW = "SET CONSTRAINTS ALL IMMEDIATE";

    private final Sql sql;

    Savepoints(RowcallTransactions sessions) {
        this.sql = sessions.sql();
    }

    public static Savepoints on(RowcallTransactions sessions) {
        return sessions.transactional(new Savepoints(sessions), Savepoints.class);
    }

    /** Keeps what the work has written, unless it throws. */
    @Transactional(propagation = Propagation.NESTED)
    public <T> T keep(Supplier<T> work) {
        sql.run(CHECK_NOW, Map.of());
        return work.get();
    }

    /** Rolls the work back even if it succeeds. */
    @Transactional(propagation = Propagation.NESTED)
    public <T> T undo(Supplier<T> work) {
        TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
        return keep(work);
    }
}
