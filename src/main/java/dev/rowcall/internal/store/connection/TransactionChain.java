package dev.rowcall.internal.store.connection;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.AutoSave;
import org.postgresql.jdbc.PgConnection;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Saves a round trip for each of the jobs that one slot runs in a row. The statement that commits a job also begins and
 * labels the next job's transaction, on a connection that stays out of the pool meanwhile.
 *
 * <p>Nothing else may be able to tell. So this applies only where borrowing a connection and beginning a transaction do
 * nothing else, and a job that changes its connection's settings ends the chain.
 */
public final class TransactionChain implements AutoCloseable {
    /** The pool gets its connection back this often, so that it can retire it, and reports no leak. */
    private static final long LONGEST_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final HostDatabase database;
    private final DataSource pool;
    private @Nullable Connection borrowed;
    private boolean restoresAutoCommit;
    private long borrowedAt;
    private boolean hasNext;
    private boolean mustEnd;

    /** The label of the transaction that has been begun for the next job, if there is one. */
    private @Nullable String nextLabel;

    private long nextBegunAt;

    public TransactionChain(HostDatabase database) {
        this.database = database;
        this.pool = database.dataSource();
    }

    public boolean suits(PlatformTransactionManager manager, TransactionDefinition definition) {
        return database.beginsAlikeInAnyContext(manager)
                && definition.getIsolationLevel() == TransactionDefinition.ISOLATION_DEFAULT;
    }

    /**
     * Runs a job's transaction, which its manager then begins on this chain's connection.
     *
     * @param claimedAt the {@link System#nanoTime} of the job's claim
     * @param hasNext whether another job is waiting for this slot
     */
    public void run(long claimedAt, boolean hasNext, Callable<?> transaction) throws Exception {
        if (nextLabel != null && nextBegunAt - claimedAt < 0) {
            // The handler would otherwise see a now() from before its job was claimed.
            close();
        }
        if (borrowed == null && !hasNext) {
            transaction.call();
            return;
        }
        try {
            Link link = new Link(watched(borrowed == null ? borrow() : borrowed), nextLabel);
            this.hasNext = hasNext;
            nextLabel = null;
            TransactionSynchronizationManager.bindResource(pool, link);
            transaction.call();
        } catch (Throwable thrown) {
            mustEnd = true;
            throw thrown;
        } finally {
            TransactionSynchronizationManager.unbindResourceIfPossible(pool);
            if (nextLabel == null || mustEnd) {
                close();
            }
        }
    }

    /** Gives the connection back to the pool, as its manager would have. The chain can be used again. */
    @Override
    public void close() {
        try (Connection connection = borrowed) {
            if (connection != null && restoresAutoCommit) {
                connection.setAutoCommit(true);
            }
        } catch (SQLException e) {
            LoggerFactory.getLogger(TransactionChain.class).debug("Could not reset a handler's connection", e);
        } finally {
            borrowed = null;
            nextLabel = null;
        }
    }

    /** The label that this holder's transaction was begun with, if a chain has begun it. */
    static @Nullable String labelOf(ConnectionHolder holder) {
        return holder instanceof Link link ? link.label : null;
    }

    /** Has the sender append text to its last statement that commits, and also begins the next transaction of a chain. */
    public static void commit(HostDatabase database, Consumer<String> sender) {
        if (database.bound() instanceof Link link) {
            link.commit(sender);
        } else {
            sender.accept(Sql.AND_COMMIT);
        }
    }

    private Connection borrow() {
        try {
            Connection connection = pool.getConnection();
            borrowed = connection;
            borrowedAt = System.nanoTime();
            // A wrapping driver tracks transactions itself, and autosave would release a savepoint that is gone.
            mustEnd = !(connection.unwrap(Connection.class) instanceof PgConnection driver)
                    || driver.getAutosave() != AutoSave.NEVER;
            restoresAutoCommit = connection.getAutoCommit();
            connection.setAutoCommit(false);
            return connection;
        } catch (SQLException e) {
            throw new CannotCreateTransactionException("Could not open JDBC Connection for transaction", e);
        }
    }

    /** Keeps the manager's commit from ending the next job's transaction, and notes what would outlast this job's. */
    private Connection watched(Connection connection) {
        InvocationHandler watcher = (proxy, method, arguments) -> {
            String name = method.getName();
            if (name.equals("equals")) {
                return proxy == arguments[0];
            }
            if (nextLabel != null && name.equals("commit")) {
                return null;
            }
            mustEnd |= nextLabel != null || name.startsWith("set");
            try {
                return method.invoke(connection, arguments);
            } catch (InvocationTargetException e) {
                throw e.getTargetException();
            }
        };
        return (Connection)
                Proxy.newProxyInstance(Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, watcher);
    }

    /** One job's hold on the connection. */
    private final class Link extends ConnectionHolder {
        private final @Nullable String label;

        Link(Connection connection, @Nullable String label) {
            super(connection);
            this.label = label;
        }

        void commit(Consumer<String> sender) {
            long now = System.nanoTime();
            String next = hasNext && !mustEnd && now - borrowedAt < LONGEST_NANOS ? TransactionLabel.statement() : null;
            sender.accept(next == null ? Sql.AND_COMMIT : Sql.AND_COMMIT + ";BEGIN;" + next);
            nextLabel = next;
            nextBegunAt = now;
        }
    }
}
