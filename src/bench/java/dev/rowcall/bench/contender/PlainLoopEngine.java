package dev.rowcall.bench.contender;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.json.JsonMapper;

/** The queue that a team writes for itself: for each job, one transaction that deletes it and runs it. */
public final class PlainLoopEngine implements Engine {

    private static final String TAKE = """
            DELETE FROM plain_job WHERE id = (SELECT id FROM plain_job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
            RETURNING payload
            """;

    private final HikariDataSource pool;
    private final Threads threads = new Threads();
    private final int threadCount;

    public PlainLoopEngine(String url, Setup setup) {
        threadCount = setup.setting("threads");
        pool = Pools.open(url);
        new JdbcTemplate(pool).execute("CREATE TABLE plain_job (id bigint PRIMARY KEY, payload json NOT NULL)");
    }

    @Override
    public void work() throws Exception {
        Pools.awaitFull(pool);
        threads.start(threadCount, () -> this::runOne);
    }

    @Override
    public void close() throws Exception {
        threads.stop();
        pool.close();
    }

    private boolean runOne() throws SQLException {
        try (Connection connection = pool.getConnection();
                PreparedStatement take = connection.prepareStatement(TAKE)) {
            // Under auto-commit, a crash in the handler would lose the job.
            connection.setAutoCommit(false);
            ResultSet row = take.executeQuery();
            boolean found = row.next();
            if (found) {
                Tally.started(JsonMapper.shared().readValue(row.getString(1), Payload.class));
            }
            connection.commit();
            return found;
        }
    }
}
