package dev.rowcall.internal.store;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.settings.RowcallProperties;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/**
 * Three connections for claims, heartbeats, completions and upkeep, which handlers can therefore not starve. Neither
 * the pool nor its transaction manager is a bean: either would make Spring Boot withhold the host's own.
 */
public final class PrivatePool implements AutoCloseable {

    private static final int SIZE = 3;

    private static final String PREAMBLE = """
            -- A queue's statistics are always wrong, and a plan made for an empty table outlives its emptiness.
            -- The timeouts make the server let go of locks when this process freezes or is cut off.
            -- All of it ends with the transaction, because behind a pooler the session is shared.
            SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
                set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true),
                set_config('statement_timeout', '%1$d', true), set_config('idle_in_transaction_session_timeout', '%1$d', true);
            """;

    private final HikariDataSource pool;
    private final PlatformTransactionManager transactions;
    private final Sql sql;
    private final ReentrantLock slowWork = new ReentrantLock(true);

    public PrivatePool(DataSource host, RowcallProperties properties) {
        Duration timeout = timeout(properties);
        HikariConfig config = new HikariConfig();
        config.setPoolName("rowcall");
        config.setDataSource(new Connector(host, null, null, timeout));
        config.setMaximumPoolSize(SIZE);
        config.setMinimumIdle(0);
        config.setConnectionTimeout(2000);
        config.setValidationTimeout(1000);
        config.setInitializationFailTimeout(-1);
        config.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
        pool = new HikariDataSource(config);
        transactions = new JdbcTransactionManager(pool);
        sql = new Sql(pool, properties.schema(), PREAMBLE.formatted(timeout.toMillis()));
    }

    /** How long a statement may take. A heartbeat that met a silent socket must have time for another try. */
    public static Duration timeout(RowcallProperties properties) {
        return Durations.clamp(properties.worker().lease().dividedBy(2), Duration.ofSeconds(5), Duration.ofSeconds(30));
    }

    /** Opens all connections now and keeps them: borrowed ones may not be there once handlers are busy. */
    public void keepOpen() {
        pool.setMinimumIdle(SIZE);
    }

    /** Closes the connections, to be opened again when they are needed. */
    public void rest() {
        pool.setMinimumIdle(0);
        pool.getHikariPoolMXBean().softEvictConnections();
    }

    /** Fails unless the database answers and takes writes. */
    public void checkWritable() {
        if (sql.list("SELECT current_setting('transaction_read_only')::boolean", Map.of(), row -> row.getBoolean(1))
                .get(0)) {
            throw new DataAccessResourceFailureException("The database is read-only");
        }
    }

    /** Gives the target's {@code @Transactional} methods their transactions, on this pool. */
    public <T> T transactional(T target, Class<T> type) {
        ProxyFactory factory = new ProxyFactory(target);
        factory.setProxyTargetClass(true);
        factory.addAdvice(new TransactionInterceptor(
                (TransactionManager) transactions, new AnnotationTransactionAttributeSource(false)));
        return type.cast(factory.getProxy(type.getClassLoader()));
    }

    /** Lets counts and bulk work take turns on one connection, however many threads ask for them. */
    <T> T slowly(Supplier<T> work) {
        slowWork.lock();
        try {
            return work.get();
        } finally {
            slowWork.unlock();
        }
    }

    Sql sql() {
        return sql;
    }

    @Override
    public void close() {
        pool.close();
    }
}
