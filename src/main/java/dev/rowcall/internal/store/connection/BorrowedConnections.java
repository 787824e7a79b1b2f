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

/** The care that Rowcall takes of a pool from which it has to borrow its own connections. */
public final class BorrowedConnections {

    private BorrowedConnections() {}

    /** Not every pool resets these, and the host's next long query would die of Rowcall's timeout. */
    static Connection leftAsFound(Connection borrowed) throws SQLException {
        int networkTimeout = borrowed.getNetworkTimeout();
        boolean autoCommit = borrowed.getAutoCommit();
        MethodInterceptor restoring = call -> {
            if (!call.getMethod().getName().equals("close") || borrowed.isClosed()) {
                return call.proceed();
            }
            try (borrowed) {
                if (Connector.isReadOnly(borrowed)) {
                    // Otherwise the pool would lend it again at once. The calls below then fail, which tells the pool.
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

    /** Refuses a pool in which Rowcall would leave the application no connection. The caller must hold one meanwhile. */
    public static void checkRoom(Connector pool, int kept) {
        List<Connection> held = new ArrayList<>();
        // On another thread, because a pool may wait for ever.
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

    private static void borrow(Connector pool, CompletableFuture<Connection> wanted) {
        try {
            Connection connection = DataSourceUtils.getConnection(pool);
            if (!wanted.complete(connection)) {
                JdbcUtils.closeConnection(connection);
            }
        } catch (RuntimeException e) {
            wanted.completeExceptionally(e);
        }
    }
}
