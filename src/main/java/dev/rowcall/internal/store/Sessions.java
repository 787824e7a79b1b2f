package dev.rowcall.internal.store;

import dev.rowcall.internal.settings.RowcallProperties;
import javax.sql.DataSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/** Rowcall's own statements and transactions on one pool, which never join a caller's. */
public final class Sessions {
    private static final String SETTINGS = """
            -- A queue's statistics are always wrong, and a plan made for an empty table outlives its emptiness.
            -- The timeouts make the server let go of locks when this process freezes or is cut off.
            -- All of it ends with the transaction, because behind a pooler the session is shared.
            SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
                set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true),
                set_config('statement_timeout', '%1$d', true), set_config('idle_in_transaction_session_timeout', '%1$d', true);
            """;

    private static final String READ_COMMITTED = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;\n";

    private final PlatformTransactionManager transactions;
    private final Sql sql;

    private Sessions(DataSource pool, RowcallProperties properties, String... preamble) {
        this.transactions = new JdbcTransactionManager(pool);
        this.sql = new Sql(pool, properties.schema(), preamble);
    }

    static Sessions onPrivatePool(DataSource pool, RowcallProperties properties) {
        return new Sessions(pool, properties, settings(properties));
    }

    /**
     * For consumers, whose traffic must not starve the heartbeats. The pool's isolation and auto-commit are the host's
     * choice, so each statement here needs a transaction around it.
     */
    public static Sessions onHostPool(HostDatabase host, RowcallProperties properties) {
        return new Sessions(host.dataSource(), properties, READ_COMMITTED, settings(properties));
    }

    /** Gives the target's {@code @Transactional} methods their transactions, on this pool. */
    public <T> T transactional(T target, Class<T> type) {
        ProxyFactory factory = new ProxyFactory(target);
        factory.setProxyTargetClass(true);
        factory.addAdvice(new TransactionInterceptor(
                (TransactionManager) transactions, new AnnotationTransactionAttributeSource(false)));
        return type.cast(factory.getProxy(type.getClassLoader()));
    }

    Sql sql() {
        return sql;
    }

    private static String settings(RowcallProperties properties) {
        return SETTINGS.formatted(PrivatePool.timeout(properties).toMillis());
    }
}
