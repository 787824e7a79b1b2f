package dev.rowcall.internal.store.connection;

import dev.rowcall.internal.config.ConfigurationException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.support.JdbcUtils;

/** Safeguards for when Rowcall has to borrow its own connections from the application's pool. */
public final class BorrowedConnections {

    private BorrowedConnections() {}

    /** Restores the connection's settings on close. Otherwise Rowcall's timeout could end an application's query. */
    static Connection restoringOnClose(Connection borrowed) throws SQLException {
        int networkTimeout = borrowed.getNetworkTimeout();
        boolean autoCommit = borrowed.getAutoCommit();
        MethodInterceptor restoring = invocation -> {
            if (!invocation.getMethod().getName().equals("close") || borrowed.isClosed()) {
                return invocation.proceed();
            }
            try (borrowed) {
                if (Connector.isReadOnly(borrowed)) {
                    // The pool would lend it again at once. After the abort, the calls below fail and tell the pool.
                    borrowed.abort(Runnable::run);
                }
                borrowed.setAutoCommit(autoCommit);
                borrowed.setNetworkTimeout(Runnable::run, networkTimeout);
                return null;
            }
        };
        ProxyFactory proxy = new ProxyFactory(Connection.class, restoring);
        proxy.setTarget(borrowed);
        return (Connection) proxy.getProxy(BorrowedConnections.class.getClassLoader());
    }

    /** Refuses a pool in which Rowcall would leave the application no connection. The caller must be holding one. */
    public static void checkRoom(Connector pool, int kept) {
        List<Connection> held = new ArrayList<>();
        // Borrow on another thread, because a pool may wait for ever.
        ExecutorService borrower = Executors.newSingleThreadExecutor(ConnectionRenewal.threads("rowcall-pool-check"));
        try {
            while (held.size() < kept) {
                CompletableFuture<Connection> next = new CompletableFuture<>();
                borrower.execute(() -> borrow(pool, next));
                held.add(next.orTimeout(pool.loginTimeout().toMillis(), TimeUnit.MILLISECONDS)
                        .join());
            }
        } catch (CompletionException e) {
            throw new ConfigurationException(
                    ("The DataSource lends only %s connections at once. Rowcall borrows and keeps %s of them, which would leave the"
                                    + " application none. Make the pool %2$s larger, or use HikariCP, Tomcat's pool or DBCP2, from"
                                    + " which Rowcall borrows nothing.")
                            .formatted(held.size() + 1, kept),
                    e);
        } finally {
            borrower.shutdownNow();
            held.forEach(JdbcUtils::closeConnection);
        }
    }

    private static void borrow(Connector pool, CompletableFuture<Connection> result) {
        try {
            Connection connection = DataSourceUtils.getConnection(pool);
            if (!result.complete(connection)) {
                JdbcUtils.closeConnection(connection);
            }
        } catch (RuntimeException e) {
            result.completeExceptionally(e);
        }
    }
}
