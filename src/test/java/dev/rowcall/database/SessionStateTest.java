package dev.rowcall.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.fixture.DatabaseTest;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** A pooler hands Rowcall's sessions to the host, so nothing that Rowcall sets may outlast its transaction. */
class SessionStateTest extends DatabaseTest {

    @Test
    void theDatabasesStricterIsolationIsLoweredForOneTransactionAtATime() {
        db.execute("ALTER DATABASE " + db.name() + " SET default_transaction_isolation = serializable");
        app().handler("q", Integer.class, job -> {}).start();
        Supplier<List<String>> isolations = db.probes().recordIsolationOfJobChanges();

        app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);

        assertThat(isolations.get()).hasSize(2).containsOnly("serializable, read committed");
    }

    @Test
    void aMigrationLeavesTheSessionsSearchPathAloneBetweenItsTransactions() {
        Set<String> paths = ConcurrentHashMap.newKeySet();
        DataSource watched = new DriverManagerDataSource(db.url(), db.user(), db.password()) {
            @Override
            public Connection getConnection() throws SQLException {
                Connection real = super.getConnection();
                ProxyFactory proxy = new ProxyFactory(Connection.class, (MethodInterceptor) call -> {
                    Object result = call.proceed();
                    if (call.getMethod().getName().equals("setAutoCommit") && real.getAutoCommit()) {
                        paths.add(new JdbcTemplate(new SingleConnectionDataSource(real, true))
                                .queryForObject("SHOW search_path", String.class));
                    }
                    return result;
                });
                proxy.setTarget(real);
                return (Connection) proxy.getProxy();
            }
        };

        app().bean(DataSource.class, watched).start();

        assertThat(paths).containsExactly("\"$user\", public");
    }
}
