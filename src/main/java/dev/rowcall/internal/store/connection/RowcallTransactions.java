package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.RowcallProperties;
import java.time.Duration;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.TransactionTemplate;

/** Rowcall's own statements and transactions on one pool, which never join a caller's. */
public final class RowcallTransactions {
    private static final String SETTINGS = """
            -- A queue's statistics are always wrong, and a plan made for an empty table outlives its emptiness.
            -- The timeouts make the server let go of locks when this process freezes or is cut off.
            -- All of it ends with the transaction, because behind a pooler the session is shared.
            SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
                set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true),
                set_config('statement_timeout', '%1$s', true), set_config('idle_in_transaction_session_timeout', '%1$s', true),
                -- Neither of those ends a reply that nobody reads. A server on another system would log a complaint each time.
                CASE WHEN version() ~ 'linux' THEN set_config('tcp_user_timeout', '%1$s', true) END;
            """;

    /** For one transaction. Set for the session, a pooler would pass it on to the host's stricter transactions. */
    private static final String READ_COMMITTED = "SET transaction_isolation = 'read committed';\n";

    /** A statement that waits for a lock must soon make way for the others, of which one is the heartbeat. */
    private static final String LOCK_TIMEOUT = "SELECT set_config('lock_timeout', '%s', true);\n";

    private final PlatformTransactionManager transactions;
    private final Sql sql;

    private RowcallTransactions(JdbcTransactionManager transactions, RowcallProperties properties, String... preamble) {
        this.transactions = transactions;
        this.sql = new Sql(requireNonNull(transactions.getDataSource()), properties.schema(), preamble);
    }

    static RowcallTransactions onPrivatePool(DataSource pool, RowcallProperties properties, boolean isReadCommitted) {
        return new RowcallTransactions(
                new JdbcTransactionManager(pool),
                properties,
                isReadCommitted ? "" : READ_COMMITTED,
                settings(properties));
    }

    static RowcallTransactions onReservedConnection(
            DataSource pool, RowcallProperties properties, boolean isReadCommitted) {
        Duration lockTimeout = Durations.clamp(
                properties.worker().lease().dividedBy(10), Duration.ofMillis(100), Duration.ofMillis(700));
        return new RowcallTransactions(
                new JdbcTransactionManager(pool),
                properties,
                isReadCommitted ? "" : READ_COMMITTED,
                settings(properties),
                LOCK_TIMEOUT.formatted(lockTimeout.toMillis()));
    }

    /**
     * For consumers, whose traffic must not starve the workers. The pool's isolation and auto-commit are the host's
     * choice, so each statement here needs a transaction around it.
     */
    public static RowcallTransactions onHostPool(HostDatabase host, RowcallProperties properties) {
        return new RowcallTransactions(
                new HostPoolTransactions(host.dataSource(), PrivatePool.timeout(properties)),
                properties,
                READ_COMMITTED,
                settings(properties));
    }

    /** Gives the target's {@code @Transactional} methods their transactions, on this pool. */
    public <T> T transactional(T target, Class<T> type) {
        ProxyFactory factory = new ProxyFactory(target);
        factory.setProxyTargetClass(true);
        factory.addAdvice(new TransactionInterceptor(
                (TransactionManager) transactions, new AnnotationTransactionAttributeSource(false)));
        return type.cast(factory.getProxy(type.getClassLoader()));
    }

    public <T> T inTransaction(Supplier<T> work) {
        return requireNonNull(new TransactionTemplate(transactions).execute(status -> work.get()));
    }

    public Sql sql() {
        return sql;
    }

    private static String settings(RowcallProperties properties) {
        return SETTINGS.formatted(PrivatePool.timeout(properties).toMillis());
    }
}
