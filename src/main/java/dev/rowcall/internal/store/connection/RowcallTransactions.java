package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.RowcallProperties;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * The manager of Rowcall's own {@code @Transactional} methods. They run on the private pool, except inside
 * {@link #onHostPool}: consumers use the application's pool, so that their traffic cannot starve the workers.
 */
public final class RowcallTransactions implements PlatformTransactionManager {

    /** A deferred constraint would otherwise fail the commit, when it is too late to tell which row broke it. */
    private static final String CHECK_CONSTRAINTS_NOW = "SET CONSTRAINTS ALL IMMEDIATE";

    private final ThreadLocal<Boolean> usesHostPool = ThreadLocal.withInitial(() -> false);
    private final PrivatePool pool;
    private final PlatformTransactionManager hostTransactions;
    private final Sql sql;

    public RowcallTransactions(PrivatePool pool, HostDatabase database, RowcallProperties properties) {
        this.pool = pool;
        this.hostTransactions = new HostPoolTransactions(database.dataSource(), PrivatePool.timeout(properties));
        Sql onHostPool = new Sql(database.dataSource(), properties.schema(), SessionSettings.of(properties, false));
        this.sql = pool.sql().or(onHostPool, usesHostPool::get);
    }

    /** Runs statements on the pool that this thread's transactions use. */
    public Sql sql() {
        return sql;
    }

    /**
     * Moves the work's transactions to the host pool, unless one is already open on the private pool. The application
     * chooses the host pool's isolation and auto-commit, so every statement must be in a transaction.
     */
    public <T> T onHostPool(Supplier<T> work) {
        boolean before = usesHostPool.get();
        usesHostPool.set(before || !pool.isInTransaction());
        try {
            return work.get();
        } finally {
            usesHostPool.set(before);
        }
    }

    public <T> T inTransaction(Supplier<T> work) {
        return requireNonNull(new TransactionTemplate(this).execute(status -> work.get()));
    }

    public <T> T inHostPoolTransaction(Supplier<T> work) {
        return onHostPool(() -> inTransaction(work));
    }

    /** Runs work whose failure must not abort the surrounding transaction. Begins a transaction if there is none. */
    public <T> T inSavepoint(Supplier<T> work) {
        return nested(work, false);
    }

    /** Like {@link #inSavepoint}, but rolls the work back even if it succeeds. */
    public <T> T dryRun(Supplier<T> work) {
        return nested(work, true);
    }

    @Override
    public TransactionStatus getTransaction(@Nullable TransactionDefinition definition) {
        return current().getTransaction(definition);
    }

    @Override
    public void commit(TransactionStatus status) {
        current().commit(status);
    }

    @Override
    public void rollback(TransactionStatus status) {
        current().rollback(status);
    }

    private PlatformTransactionManager current() {
        return usesHostPool.get() ? hostTransactions : pool.transactions();
    }

    private <T> T nested(Supplier<T> work, boolean rollBack) {
        TransactionTemplate savepoint = new TransactionTemplate(this);
        savepoint.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
        return requireNonNull(savepoint.execute(status -> {
            if (rollBack) {
                status.setRollbackOnly();
            }
            sql.query(CHECK_CONSTRAINTS_NOW).run();
            return work.get();
        }));
    }
}
