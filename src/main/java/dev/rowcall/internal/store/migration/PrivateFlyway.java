package dev.rowcall.internal.store.migration;

import dev.rowcall.internal.store.connection.Connector;
import dev.rowcall.internal.store.connection.Sql;
import java.io.IOException;
import java.net.URL;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Enumeration;
import java.util.Map;
import java.util.Optional;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.configuration.FluentConfiguration;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Runs Rowcall's migrations with a Flyway that shares nothing with the host's, and leaves nothing in its sessions. */
final class PrivateFlyway {

    /** As long as the chart lets a start take. Flyway asks for its lock once a second. */
    private static final int SECONDS_FOR_ANOTHERS_MIGRATION = 300;

    private static final String LAST_APPLIED = """
            -- By an object that each version makes. Null without Flyway's table.
            SELECT CASE WHEN to_regclass('rowcall.flyway_schema_history') IS NULL THEN NULL
                WHEN to_regclass('rowcall.process') IS NOT NULL THEN '2.99'
                WHEN to_regproc('rowcall.retry') IS NOT NULL THEN '1.4' END
            """;

    private static final String HAS_HISTORY = "SELECT EXISTS (SELECT FROM rowcall.flyway_schema_history)";

    private final Connector migrating;
    private final String schema;
    private final MigrationRetries retries;

    PrivateFlyway(Connector migrating, String schema, MigrationRetries retries) {
        this.migrating = migrating;
        this.schema = schema;
        this.retries = retries;
    }

    void migrate() {
        // A test's cleaner has emptied the history, and Flyway would make every table a second time.
        forgottenVersion()
                .ifPresent(version -> flyway().target(version)
                        .skipExecutingMigrations(true)
                        .load()
                        .migrate());
        retries.run(flyway().callbacks(retries).load()::migrate);
    }

    private Optional<String> forgottenVersion() {
        try (StartupConnection connection = new StartupConnection(migrating)) {
            Sql owner = new Sql(connection, schema);
            return Optional.ofNullable(owner.query(LAST_APPLIED).single(row -> row.getString(1)))
                    .filter(applied -> !owner.query(HAS_HISTORY).single(row -> row.getBoolean(1)));
        }
    }

    private FluentConfiguration flyway() {
        return Flyway.configure(new WithoutCallbacks())
                .dataSource(intercepted())
                .schemas(schema)
                .locations("classpath:dev/rowcall/migration")
                .failOnMissingLocations(true)
                .lockRetryCount(SECONDS_FOR_ANOTHERS_MIGRATION)
                .placeholders(Map.of("schema", '"' + schema + '"', "channel", schema));
    }

    private DataSource intercepted() {
        return new DelegatingDataSource(migrating) {
            @Override
            public Connection getConnection() throws SQLException {
                Connection connection = super.getConnection();
                ProxyFactory proxy =
                        new ProxyFactory(Connection.class, (MethodInterceptor) call -> intercept(call, connection));
                proxy.setTarget(connection);
                return (Connection) proxy.getProxy(PrivateFlyway.class.getClassLoader());
            }
        };
    }

    private @Nullable Object intercept(MethodInvocation call, Connection connection) throws Throwable {
        Object[] arguments = call.getArguments();
        if (arguments.length == 0 && call.getMethod().getName().equals("rollback")) {
            retries.rollBack(connection::rollback);
            return null;
        }
        if (arguments.length > 0 && arguments[0] instanceof String statement) {
            arguments[0] = leavingSessionAlone(statement);
        }
        return call.proceed();
    }

    /**
     * Flyway puts its schema first on the session's search path. A pooler would hand that session to the host, whose next
     * CREATE TABLE would land in Rowcall's schema. The migrations name their schema, so the transaction's path is enough.
     * Flyway also sets the session's role back after each step, and no migration changes it.
     */
    private static String leavingSessionAlone(String statement) {
        if (statement.equals("SELECT set_config('search_path', ?, false)")) {
            return "SELECT set_config('search_path', ?, true)";
        }
        return statement.startsWith("SET ROLE '") ? "SELECT 1" : statement;
    }

    /** Every Flyway runs the classes in db/callback, whatever its settings. Those are the host's. */
    private static final class WithoutCallbacks extends ClassLoader {
        WithoutCallbacks() {
            super(PrivateFlyway.class.getClassLoader());
        }

        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
            return name.startsWith("db/callback") ? Collections.emptyEnumeration() : super.getResources(name);
        }
    }
}
