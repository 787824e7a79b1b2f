package dev.rowcall.internal.store.connection;

import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Discards the host pool's connections that were opened to a standby, or while the database was read-only. They stay
 * read-only for as long as they live, and pass every pool's validation.
 */
public final class ReadOnlySessions {

    private static final Logger LOG = LoggerFactory.getLogger(ReadOnlySessions.class);

    private static final String IS_READ_ONLY =
            "SELECT current_setting('default_transaction_read_only')::boolean OR pg_is_in_recovery()";

    /** The pause between searches. While new connections are read-only too, each search reopens the whole pool. */
    private static final long GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** For a pool that does not say how many are idle. */
    private static final int MOST_BORROWED = 100;

    private final DataSource pool;
    private final ReentrantLock searchLock = new ReentrantLock();
    private long searchedAt = System.nanoTime() - GAP_NANOS;
    private volatile long foundAt = searchedAt;
    private volatile boolean suspected;

    ReadOnlySessions(DataSource pool) {
        this.pool = pool;
    }

    /** Whether the session is read-only. The server reports this unasked, so a normal session costs no query. */
    static boolean isReadOnly(Connection connection) {
        try {
            // Behind a pooler, the report may be about another session.
            return isReportedReadOnly(connection) && queryReadOnly(connection);
        } catch (SQLException e) {
            LOG.debug("Could not tell whether a session is read-only", e);
            return false;
        }
    }

    /** What a write on a read-only session would throw. */
    static SQLException failure() {
        return new SQLException("The pool's connection was opened while the database was read-only", "25006");
    }

    /**
     * Whether a read-only session in the pool caused this error, as opposed to a write in a read-only transaction or to
     * another database. Discards such sessions. The caller must hold none of the pool's connections.
     *
     * @param since the {@link System#nanoTime} at which the failed work began
     */
    public boolean explain(Throwable thrown, long since) {
        if (!DatabaseErrors.isReadOnly(thrown)) {
            return false;
        }
        // Twice, because another thread may have borrowed the connection.
        for (int searches = 0; searches < 2 && foundAt - since < 0; searches++) {
            discard();
        }
        return foundAt - since >= 0;
    }

    /** Records a read-only error. The pool may still have read-only sessions once the database is writable again. */
    public void suspect() {
        suspected = true;
    }

    public boolean isSuspected() {
        return suspected;
    }

    /** Handles a read-only error on a connection that cannot be aborted, because its transaction still needs it. */
    void writeFailedOn(Connection connection) {
        suspect();
        if (isReportedReadOnly(connection) && System.nanoTime() - foundAt > GAP_NANOS) {
            foundAt = System.nanoTime();
            renewPool();
        }
    }

    /** Discards the idle connections that are read-only. Concurrent callers share one search. */
    public void discard() {
        long askedAt = System.nanoTime();
        searchLock.lock();
        try {
            if (searchedAt - askedAt < 0) {
                LockSupport.parkNanos(searchedAt + GAP_NANOS - System.nanoTime());
                searchedAt = System.nanoTime();
                suspected = false;
                search();
            }
        } catch (SQLException e) {
            suspect();
            LOG.debug("Could not search the pool for read-only sessions", e);
        } finally {
            searchLock.unlock();
        }
    }

    private void search() throws SQLException {
        // The connections are kept until the end, or the pool would hand out the same one each time.
        List<Connection> borrowed = new ArrayList<>();
        int most = Math.max(1, idle().orElse(MOST_BORROWED));
        try {
            boolean more = true;
            while (more && borrowed.size() < most) {
                Connection connection = pool.getConnection();
                borrowed.add(connection);
                boolean readOnly = queryReadOnly(connection);
                if (readOnly) {
                    foundAt = System.nanoTime();
                    // Their replacements may be read-only too.
                    suspect();
                    boolean renewed = renewPool();
                    abort(connection);
                    if (renewed) {
                        return;
                    }
                } else if (!connection.getAutoCommit()) {
                    connection.rollback();
                }
                more = idle().map(idle -> idle > 0).orElse(readOnly);
            }
        } finally {
            borrowed.forEach(JdbcUtils::closeConnection);
        }
    }

    /** Aborts inside a transaction, because only then does a pooler drop its server session too. */
    private static void abort(Connection connection) throws SQLException {
        try {
            connection.setAutoCommit(false);
            queryReadOnly(connection);
        } finally {
            connection.abort(Runnable::run);
        }
    }

    /** False for a broken connection, whose next statement reports the real error. */
    private static boolean isReportedReadOnly(Connection connection) {
        try {
            return Connector.isReadOnly(connection);
        } catch (SQLException e) {
            return false;
        }
    }

    private static boolean queryReadOnly(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(IS_READ_ONLY)) {
            return row.next() && row.getBoolean(1);
        }
    }

    /** Makes HikariCP or Tomcat's pool replace all connections, busy ones on return. False for other pools. */
    private boolean renewPool() {
        hikari().ifPresent(HikariPoolMXBean::softEvictConnections);
        Optional<Method> purge = method("purge");
        purge.ifPresent(method -> ReflectionUtils.invokeMethod(method, target()));
        return hikari().isPresent() || purge.isPresent();
    }

    /** Tomcat's pool and DBCP2 have the same getter. */
    private Optional<Integer> idle() {
        return hikari().map(HikariPoolMXBean::getIdleConnections)
                .or(() -> method("getNumIdle").map(method -> (Integer) ReflectionUtils.invokeMethod(method, target())));
    }

    private Optional<HikariPoolMXBean> hikari() {
        return Optional.ofNullable(DataSourceUnwrapper.unwrap(pool, HikariConfigMXBean.class, HikariDataSource.class))
                .map(HikariDataSource::getHikariPoolMXBean);
    }

    private Optional<Method> method(String name) {
        return Optional.ofNullable(ClassUtils.getMethodIfAvailable(target().getClass(), name, new Class<?>[0]));
    }

    private DataSource target() {
        DataSource target = pool;
        while (target instanceof DelegatingDataSource proxy && proxy.getTargetDataSource() != null) {
            target = proxy.getTargetDataSource();
        }
        return target;
    }
}
