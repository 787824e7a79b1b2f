package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.store.connection.TransactionTracker.State;
import java.sql.Connection;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The host's DataSource, on which Rowcall's statements join the caller's transaction if that is really open. */
public final class HostDatabase {

    private final DataSource dataSource;
    private final boolean dedicated;
    private final JdbcTransactions transactions;
    private final TransactionTemplate joinOrBegin;
    private final TransactionTemplate begin;
    private final TransactionTracker tracker = new TransactionTracker();
    private final RoutingCheck routing;
    private final ConnectionReuse held;
    private final ReadOnlySessions readOnlySessions;
    private final Sql sql;

    /** {@code dedicated} says that the application has chosen it for the queue, and so expects no shared transaction. */
    public HostDatabase(DataSource host, boolean dedicated, PrivatePool pool, String schema) {
        this.dataSource = transactional(host);
        this.dedicated = dedicated;
        this.transactions = new JdbcTransactions(dataSource);
        this.joinOrBegin = new TransactionTemplate(transactions);
        this.begin = new TransactionTemplate(transactions);
        this.routing = new RoutingCheck(dataSource, pool);
        this.held = new ConnectionReuse(dataSource, routing);
        this.readOnlySessions = new ReadOnlySessions(dataSource);
        this.sql = new Sql(dataSource, schema);
        begin.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        // An enqueue in a handler must not pay a round trip for a mark.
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

    /** The same, but it throws where the change would not share the fate of the transaction that the caller is in. */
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

    /** The same for work that is one statement, which with no transaction needs no round trip to commit. */
    public <T> T writeOneStatement(Supplier<T> work) {
        if (TransactionSynchronizationManager.isSynchronizationActive() || holder() != null) {
            return write(work);
        }
        return onWritableSession(() -> {
            Optional<T> done = new JdbcTemplate(dataSource)
                    .execute((Connection connection) -> connection.getAutoCommit()
                            ? Optional.of(held.onConnection(connection, () -> checked(work)))
                            : Optional.<T>empty());
            return requireNonNull(done).orElseGet(() -> writeOnce(work));
        });
    }

    /** A write that has met a read-only session is tried once more, unless that session is the caller's own. */
    private <T> T onWritableSession(Supplier<T> write) {
        long began = System.nanoTime();
        try {
            return write.get();
        } catch (DataAccessException e) {
            ConnectionHolder callers = holder();
            if (callers != null && DatabaseErrors.isReadOnly(e)) {
                readOnlySessions.met(callers.getConnection());
            }
            if (callers != null || !readOnlySessions.explain(e, began)) {
                throw e;
            }
            return write.get();
        }
    }

    /** Whether the caller is in an open transaction on the queue's database. */
    public boolean isTransactionOpen() {
        return state() == State.OPEN && !routing.leadsElsewhere(dataSource);
    }

    /** Whether the caller is in an open transaction on any resource. */
    public boolean isAnyTransactionOpen() {
        State state = state();
        return state == State.OPEN || isOtherTransactionOpen(state);
    }

    /** Whether a transaction that Spring begins or joins here is one that commits with all of the caller's writes. */
    public boolean canCommitForCaller() {
        State state = state();
        return state == State.OPEN || (state == State.NONE && !isOtherTransactionOpen(state));
    }

    /** Whether no other resource's transaction has been begun inside the one on this DataSource. */
    public boolean isInnermost() {
        return tracker.isInnermost(bound());
    }

    /** Has JPA send the current transaction's writes. */
    public void flush() {
        tracker.flush();
    }

    /** Fails if the current transaction's connection leads to another database than the one that workers poll. */
    public void checkRoute() {
        routing.check(dataSource);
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
        // After a commit, a @Transactional method joins the ended transaction, and looks like one that is not watched.
        return innermost == State.OPEN || (innermost == State.UNKNOWN && own == State.NONE);
    }

    private <T> T inTransaction(State state, Supplier<T> work) {
        if (state == State.ENDED
                || (state == State.UNKNOWN && !TransactionSynchronizationManager.isSynchronizationActive())) {
            return held.reuse(state, () -> requireNonNull(begin.execute(status -> checked(work))));
        }
        if (state != State.NONE && !bound().isSynchronizedWithTransaction()) {
            // JPA exposes its connection like this. A JDBC transaction manager would take it for idle, and commit it.
            return checked(work);
        }
        return requireNonNull(joinOrBegin.execute(status -> checked(work)));
    }

    private <T> T checked(Supplier<T> work) {
        checkRoute();
        return work.get();
    }

    private @Nullable ConnectionHolder holder() {
        return (ConnectionHolder) TransactionSynchronizationManager.getResource(dataSource);
    }

    /** Whether a transaction of this manager would hold Rowcall's statements too. */
    public boolean isManagedBy(TransactionManager manager) {
        // The JDBC, JPA and Hibernate managers all have this property, but no type in common that declares it.
        BeanWrapper bean =
                PropertyAccessorFactory.forBeanPropertyAccess(AopProxyUtils.ultimateSingletonTarget(manager));
        return bean.isReadableProperty("dataSource")
                && bean.getPropertyValue("dataSource") instanceof DataSource managed
                && transactional(managed).equals(dataSource);
    }

    /** A manager for hosts that have none for this DataSource. */
    public PlatformTransactionManager transactions() {
        return transactions;
    }

    /** What holds the connection of the current transaction. */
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

    /** Spring binds transactions to what lies behind this kind of proxy. */
    private static DataSource transactional(DataSource dataSource) {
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
