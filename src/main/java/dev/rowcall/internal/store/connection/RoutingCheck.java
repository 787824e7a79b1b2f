package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Checks that an application's connection leads to the database that workers poll. A routing DataSource may pick a
 * tenant's database, where a job would wait for ever. Each physical connection is checked once.
 */
final class RoutingCheck {

    private static final String IDENTITY = """
            -- A stored id would not work, because a database copied from a template or a snapshot has the same id.
            SELECT current_database(), date_part('epoch', pg_postmaster_start_time()), pg_is_in_recovery()
            """;

    private final Set<PGConnection> checked =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    private final DataSource dataSource;
    private final PrivatePool pool;
    private volatile @Nullable Identity polled;

    RoutingCheck(DataSource dataSource, PrivatePool pool) {
        this.dataSource = dataSource;
        this.pool = pool;
    }

    /** Fails unless the current transaction's connection leads to the polled database. */
    void check() {
        otherTarget().ifPresent(target -> {
            throw new IllegalStateException(
                    "The DataSource has routed this call to " + target
                            + ", which is not the one that Rowcall's workers poll. Make the call on the default route, or mark a"
                            + " DataSource that does not route with @RowcallDataSource, so that the queue has a database of its own.");
        });
    }

    boolean leadsElsewhere() {
        return otherTarget().isPresent();
    }

    static boolean isStandby(Connection connection) throws SQLException {
        return identify(connection).standby();
    }

    private Optional<String> otherTarget() {
        // A plain pool cannot route.
        return dataSource instanceof HikariDataSource
                ? Optional.empty()
                : requireNonNull(
                        new JdbcTemplate(dataSource).execute((Connection connection) -> otherTarget(connection)));
    }

    private Optional<String> otherTarget(Connection connection) throws SQLException {
        if (!connection.isWrapperFor(PGConnection.class)) {
            return Optional.of("a database that is not PostgreSQL");
        }
        PGConnection physical = connection.unwrap(PGConnection.class);
        if (!checked.contains(physical)) {
            Identity found = identify(connection);
            if (!found.matches(polled)) {
                // The server may have restarted, or failed over.
                polled = pool.sql().query(IDENTITY).single(Identity::read);
            }
            if (!found.matches(polled)) {
                return Optional.of("the database '" + found.database() + "'");
            }
            checked.add(physical);
        }
        return Optional.empty();
    }

    private static Identity identify(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(IDENTITY)) {
            row.next();
            return Identity.read(row);
        }
    }

    private record Identity(String database, double serverStart, boolean standby) {

        static Identity read(ResultSet row) throws SQLException {
            return new Identity(row.getString(1), row.getDouble(2), row.getBoolean(3));
        }

        /** Any standby is accepted, since it may serve reads and refuses writes by itself. */
        boolean matches(@Nullable Identity polled) {
            return polled != null && database.equals(polled.database) && (standby || serverStart == polled.serverStart);
        }
    }
}
