package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import dev.rowcall.internal.store.connection.TransactionTracker.State;
import java.sql.Connection;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The application's DataSource. Rowcall's statements join the caller's transaction on it, if that is still open. */
public final class HostDatabase {

    private final DataSource dataSource;
    private final boolean dedicated;
    private final JdbcTransactions transactions;
    private final TransactionTemplate required;
    private final TransactionTemplate requiresNew;
    private final TransactionTracker tracker = new TransactionTracker();
    private final RoutingCheck routing;
    private final ConnectionReuse connectionReuse;
    private final ReadOnlySessions readOnlySessions;
    private final Sql sql;

    /** {@code dedicated} means that the queue has its own DataSource, so callers expect no shared transaction. */
    public HostDatabase(DataSource applicationDataSource, boolean dedicated, PrivatePool pool, String schema) {
        this.dataSource = unwrapProxy(applicationDataSource);
        this.dedicated = dedicated;
        this.transactions = new JdbcTransactions(dataSource);
        this.required = new TransactionTemplate(transactions);
        this.requiresNew = new TransactionTemplate(transactions);
        this.routing = new RoutingCheck(dataSource, pool);
        this.connectionReuse = new ConnectionReuse(dataSource, routing);
        this.readOnlySessions = new ReadOnlySessions(dataSource);
        this.sql = new Sql(dataSource, schema);
        requiresNew.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        // These transactions get no label, so that an enqueue in a handler does not pay a round trip for it.
        tracker.watch(transactions, this::holder, holder -> {});
    }

    /** Follows this manager's transactions from now on, to tell an open one from one that has ended. */
    public void watch(ConfigurableTransactionManager manager) {
        tracker.watch(
                manager,
                isManagedBy(manager) ? this::holder : () -> null,
                holder -> TransactionLabel.begun(this, holder));
    }

    /** Runs the work in the caller's open transaction on this DataSource, or else in one of its own. */
    public <T> T read(Supplier<T> work) {
        return inTransaction(state(), work);
    }

    /** Like {@link #read}, but throws if a rollback of the caller's transaction would not undo the work. */
    public <T> T write(Supplier<T> work) {
        return onWritableSession(() -> writeOnce(work));
    }

    private <T> T writeOnce(Supplier<T> work) {
        State state = state();
        if (state == State.UNKNOWN && TransactionSynchronizationManager.isSynchronizationActive()) {
            throw new IllegalStateException(
                    "Rowcall was called after a commit, and cannot tell whether a transaction is open, because its manager"
                            + " is not a bean. Declare the transaction manager as a bean, or make the call before the commit.");
        }
        if (!dedicated && isOtherTransactionOpen(state)) {
            throw new IllegalStateException(
                    "Rowcall was called in a transaction that is not on its DataSource, so a rollback would not undo the"
                            + " call. Use a transaction of Rowcall's DataSource, or make the call after the commit, in a"
                            + " @TransactionalEventListener. If the queue is meant to have a database of its own, mark"
                            + " that DataSource with @RowcallDataSource.");
        }
        return inTransaction(state, work);
    }

    /** Like {@link #write}, for a single statement. Outside a transaction it saves the commit's round trip. */
    public <T> T writeOneStatement(Supplier<T> work) {
        if (TransactionSynchronizationManager.isSynchronizationActive() || holder() != null) {
            return write(work);
        }
        return onWritableSession(() -> {
            Optional<T> done = new JdbcTemplate(dataSource)
                    .execute((Connection connection) -> connection.getAutoCommit()
                            ? Optional.of(connectionReuse.onConnection(connection, () -> withRouteCheck(work)))
                            : Optional.<T>empty());
            return requireNonNull(done).orElseGet(() -> writeOnce(work));
        });
    }

    /** Retries a write once if its session was read-only, unless the caller holds that session. */
    private <T> T onWritableSession(Supplier<T> write) {
        long began = System.nanoTime();
        try {
            return write.get();
        } catch (DataAccessException e) {
            ConnectionHolder callersConnection = holder();
            if (callersConnection != null && DatabaseErrors.isReadOnly(e)) {
                readOnlySessions.writeFailedOn(callersConnection.getConnection());
            }
            if (callersConnection != null || !readOnlySessions.explain(e, began)) {
                throw e;
            }
            return write.get();
        }
    }

    /** Whether the caller is in an open transaction on the queue's database. */
    public boolean isTransactionOpen() {
        return state() == State.OPEN && !routing.leadsElsewhere();
    }

    /** Whether the caller is in an open transaction on any resource. */
    public boolean isAnyTransactionOpen() {
        State state = state();
        return state == State.OPEN || isOtherTransactionOpen(state);
    }

    /** Whether a transaction that Spring begins or joins here would commit together with all the caller's writes. */
    public boolean canCommitForCaller() {
        State state = state();
        return state == State.OPEN || (state == State.NONE && !isOtherTransactionOpen(state));
    }

    /** Whether no other resource's transaction has been begun inside the one on this DataSource. */
    public boolean isInnermost() {
        return tracker.isInnermost(bound());
    }

    /** Flushes the current transaction's JPA writes. */
    public void flush() {
        tracker.flush();
    }

    /** Fails if the current transaction's connection leads to another database than the one that workers poll. */
    public void checkRoute() {
        routing.check();
    }

    private State state() {
        ConnectionHolder holder = holder();
        // Spring also binds a connection that merely serves queries inside another resource's transaction.
        return holder == null || (holder.isSynchronizedWithTransaction() && !transactions.exists())
                ? State.NONE
                : tracker.stateOf(holder);
    }

    private boolean isOtherTransactionOpen(State own) {
        if (own == State.OPEN) {
            return false;
        }
        State innermost = tracker.innermost();
        // After a commit, a @Transactional method joins the ended transaction, which then looks unwatched.
        return innermost == State.OPEN || (innermost == State.UNKNOWN && own == State.NONE);
    }

    private <T> T inTransaction(State state, Supplier<T> work) {
        if (state == State.ENDED
                || (state == State.UNKNOWN && !TransactionSynchronizationManager.isSynchronizationActive())) {
            return connectionReuse.reuse(
                    state, () -> requireNonNull(requiresNew.execute(status -> withRouteCheck(work))));
        }
        if (state != State.NONE && !bound().isSynchronizedWithTransaction()) {
            // JPA binds its connection this way. A JDBC transaction manager would think it idle, and commit it.
            return withRouteCheck(work);
        }
        return requireNonNull(required.execute(status -> withRouteCheck(work)));
    }

    private <T> T withRouteCheck(Supplier<T> work) {
        checkRoute();
        return work.get();
    }

    private @Nullable ConnectionHolder holder() {
        return (ConnectionHolder) TransactionSynchronizationManager.getResource(dataSource);
    }

    /** Whether Rowcall's statements would join a transaction of this manager. */
    public boolean isManagedBy(TransactionManager manager) {
        // The JDBC, JPA and Hibernate managers all have this property, but no type in common that declares it.
        BeanWrapper bean = PropertyAccessorFactory.forBeanPropertyAccess(Proxies.targetOf(manager));
        return bean.isReadableProperty("dataSource")
                && bean.getPropertyValue("dataSource") instanceof DataSource managed
                && unwrapProxy(managed).equals(dataSource);
    }

    /** False for a DataSource that may route or prepare a connection, and for a manager that may prepare a transaction. */
    public boolean beginsAlikeInAnyContext(PlatformTransactionManager manager) {
        return dataSource.getClass() == HikariDataSource.class && isPlain(manager);
    }

    /** Whether the manager only begins and commits, and has no listener that could write or veto a commit. */
    public static boolean isPlain(PlatformTransactionManager manager) {
        return (manager.getClass() == JdbcTransactionManager.class
                        || manager.getClass() == DataSourceTransactionManager.class
                        || manager instanceof JdbcTransactions)
                && ((ConfigurableTransactionManager) manager)
                        .getTransactionExecutionListeners().stream()
                                .allMatch(listener ->
                                        listener.getClass().getEnclosingClass() == TransactionTracker.class);
    }

    /** A transaction manager for applications that have none for this DataSource. */
    public PlatformTransactionManager transactions() {
        return transactions;
    }

    /** The current transaction's connection holder. Throws if there is none. */
    ConnectionHolder bound() {
        ConnectionHolder holder = holder();
        if (holder == null) {
            throw new IllegalTransactionStateException("The transaction manager does not expose its JDBC connection");
        }
        return holder;
    }

    public DataSource dataSource() {
        return dataSource;
    }

    public ReadOnlySessions readOnlySessions() {
        return readOnlySessions;
    }

    public Sql sql() {
        return sql;
    }

    /** Spring binds transactions to the target of this kind of proxy. */
    private static DataSource unwrapProxy(DataSource dataSource) {
        return dataSource instanceof TransactionAwareDataSourceProxy proxy
                ? requireNonNull(proxy.getTargetDataSource())
                : dataSource;
    }

    /** Spring tells only a subclass whether a bound connection is in a transaction. */
    private static final class JdbcTransactions extends JdbcTransactionManager {

        private static final long serialVersionUID = 1L;

        JdbcTransactions(DataSource dataSource) {
            super(dataSource);
        }

        boolean exists() {
            return isExistingTransaction(doGetTransaction());
        }
    }
}
