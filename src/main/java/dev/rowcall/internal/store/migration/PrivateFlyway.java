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

/** Runs Rowcall's migrations with a Flyway that shares nothing with the application's, and changes no session. */
final class PrivateFlyway {

    /** As long as the Helm chart lets a start take. Flyway asks for its lock once a second. */
    private static final int LOCK_WAIT_SECONDS = 300;

    private static final String LAST_APPLIED = """
            -- Each version is recognized by an object that it creates. Null if Flyway's table is missing.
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
        // If a test's cleaner has emptied Flyway's history, restore it, or Flyway would create every table again.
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
                .lockRetryCount(LOCK_WAIT_SECONDS)
                .placeholders(Map.of("schema", '"' + schema + '"', "channel", schema));
    }

    private DataSource intercepted() {
        return new DelegatingDataSource(migrating) {
            @Override
            public Connection getConnection() throws SQLException {
                Connection connection = super.getConnection();
                ProxyFactory proxy = new ProxyFactory(
                        Connection.class, (MethodInterceptor) invocation -> intercept(invocation, connection));
                proxy.setTarget(connection);
                return (Connection) proxy.getProxy(PrivateFlyway.class.getClassLoader());
            }
        };
    }

    private @Nullable Object intercept(MethodInvocation invocation, Connection connection) throws Throwable {
        Object[] arguments = invocation.getArguments();
        if (arguments.length == 0 && invocation.getMethod().getName().equals("rollback")) {
            retries.rollBack(connection);
            return null;
        }
        if (arguments.length > 0 && arguments[0] instanceof String statement) {
            arguments[0] = withoutSessionChanges(statement);
        }
        return invocation.proceed();
    }

    /**
     * Flyway puts its schema first on the session's search path. A pooler would hand that session to the application,
     * whose next CREATE TABLE would land in Rowcall's schema. Setting the path for the transaction is enough, since the
     * migrations name their schema. Flyway's reset of the role is dropped, since no migration changes the role.
     */
    private static String withoutSessionChanges(String statement) {
        if (statement.equals("SELECT set_config('search_path', ?, false)")) {
            return "SELECT set_config('search_path', ?, true)";
        }
        return statement.startsWith("SET ROLE '") ? "SELECT 1" : statement;
    }

    /** Hides the application's classes in db/callback, which every Flyway runs whatever its settings. */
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
