package dev.rowcall.internal.store;

import java.io.IOException;
import java.net.URL;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.configuration.FluentConfiguration;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Runs Rowcall's migrations with a Flyway that shares nothing with the host's, and leaves nothing in its sessions. */
final class OwnFlyway {

    /** As long as the chart lets a start take. Flyway asks for its lock once a second. */
    private static final int SECONDS_FOR_ANOTHERS_MIGRATION = 300;

    private static final String LAST_APPLIED = """
            -- By an object that the last migration of each version makes. Null without Flyway's table.
            -- The question mark lets Flyway stop at the last migration below that number.
            SELECT CASE WHEN to_regclass('rowcall.flyway_schema_history') IS NULL THEN NULL
                WHEN to_regclass('rowcall.process') IS NOT NULL THEN '2.99?'
                WHEN to_regproc('rowcall.retry') IS NOT NULL THEN '1.4' END
            """;

    private static final String HAS_HISTORY = "SELECT EXISTS (SELECT FROM rowcall.flyway_schema_history)";

    private final DataSource migrating;
    private final String schema;

    OwnFlyway(DataSource migrating, String schema) {
        this.migrating = migrating;
        this.schema = schema;
    }

    void migrate() {
        Sql owner = new Sql(migrating, schema);
        List<String> applied = owner.list(LAST_APPLIED, Map.of(), row -> row.getString(1));
        if (applied.get(0) != null && !owner.single(HAS_HISTORY, Map.of(), row -> row.getBoolean(1))) {
            // A test's cleaner has emptied the history, and Flyway would make every table a second time.
            flyway().target(applied.get(0)).skipExecutingMigrations(true).load().migrate();
        }
        flyway().load().migrate();
    }

    private FluentConfiguration flyway() {
        return Flyway.configure(new WithoutCallbacks())
                .dataSource(keepingSearchPath(migrating))
                .schemas(schema)
                .locations("classpath:dev/rowcall/migration")
                .failOnMissingLocations(true)
                .lockRetryCount(SECONDS_FOR_ANOTHERS_MIGRATION)
                .placeholders(Map.of("schema", '"' + schema + '"', "channel", schema));
    }

    /**
     * Flyway puts its schema first on the session's search path. A pooler would hand that session to the host, whose next
     * CREATE TABLE would land in Rowcall's schema. The migrations name their schema, so the transaction's path is enough.
     */
    private static DataSource keepingSearchPath(DataSource migrating) {
        MethodInterceptor forOneTransaction = call -> {
            Object[] arguments = call.getArguments();
            if (arguments.length > 0 && "SELECT set_config('search_path', ?, false)".equals(arguments[0])) {
                arguments[0] = "SELECT set_config('search_path', ?, true)";
            }
            return call.proceed();
        };
        return new DelegatingDataSource(migrating) {
            @Override
            public Connection getConnection() throws SQLException {
                ProxyFactory proxy = new ProxyFactory(Connection.class, forOneTransaction);
                proxy.setTarget(super.getConnection());
                return (Connection) proxy.getProxy(OwnFlyway.class.getClassLoader());
            }
        };
    }

    /** Every Flyway runs the classes in db/callback, whatever its settings. Those are the host's. */
    private static final class WithoutCallbacks extends ClassLoader {
        WithoutCallbacks() {
            super(OwnFlyway.class.getClassLoader());
        }

        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
            return name.startsWith("db/callback") ? Collections.emptyEnumeration() : super.getResources(name);
        }
    }
}
