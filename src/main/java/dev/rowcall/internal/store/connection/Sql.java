package dev.rowcall.internal.store.connection;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.namedparam.MapSqlParameterSource;
import org.springframework.jdbc.core.namedparam.NamedParameterUtils;
import org.springframework.jdbc.core.namedparam.ParsedSql;

/** Runs statements on one DataSource. They are written for the schema {@code rowcall}, and run in the real one. */
public final class Sql {

    /** Appended to a transaction's last statement, this saves the commit's round trip. The manager then sends none. */
    public static final String AND_COMMIT = ";COMMIT";

    private final String schemaPrefix;
    private final Runner runner;

    /** The preamble's statements are sent before every statement, in the same round trip and transaction. */
    public Sql(DataSource dataSource, String schema, String... preamble) {
        this.schemaPrefix = '"' + schema + "\".";
        this.runner = new JdbcRunner(new JdbcTemplate(dataSource), schemaPrefix, String.join("", preamble));
    }

    private Sql(String schemaPrefix, Runner runner) {
        this.schemaPrefix = schemaPrefix;
        this.runner = runner;
    }

    /** If the text holds several statements, only the rows of the last one, apart from {@link #AND_COMMIT}, are read. */
    public SqlStatement query(String text) {
        return new SqlStatement(text, runner);
    }

    /** A key for an advisory lock on this name, in this schema. Two names that share a key only wait for each other. */
    public long lockKey(String name) {
        return (long) schemaPrefix.hashCode() << Integer.SIZE | Integer.toUnsignedLong(name.hashCode());
    }

    /** Returns an Sql that runs each statement inside the wrapper. */
    Sql wrappedIn(Consumer<Runnable> wrapper) {
        return new Sql(schemaPrefix, (text, values, rows) -> wrapper.accept(() -> runner.run(text, values, rows)));
    }

    /** Returns an Sql that runs each statement on {@code other} while the condition holds. */
    Sql or(Sql other, BooleanSupplier condition) {
        return new Sql(
                schemaPrefix,
                (text, values, rows) -> (condition.getAsBoolean() ? other : this).runner.run(text, values, rows));
    }

    /** Reads an array of ids. Null reads as an empty list. */
    public static List<Long> ids(ResultSet row, String column) throws SQLException {
        java.sql.Array ids = row.getArray(column);
        return ids == null ? List.of() : List.of((Long[]) ids.getArray());
    }

    /** Reads a number of microseconds. */
    public static Duration duration(ResultSet row, String column) throws SQLException {
        return Duration.of(row.getLong(column), ChronoUnit.MICROS);
    }

    public static Instant instant(ResultSet row, String column) throws SQLException {
        return row.getObject(column, OffsetDateTime.class).toInstant();
    }

    public static @Nullable Instant instantOrNull(ResultSet row, String column) throws SQLException {
        OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
        return time == null ? null : time.toInstant();
    }

    interface Runner {
        void run(String text, MapSqlParameterSource values, RowCallbackHandler rows);
    }

    /** JdbcClient would parse the text again for each call, and reads only the first statement's result. */
    private static final class JdbcRunner implements Runner {

        private final Map<String, Prepared> prepared = new ConcurrentHashMap<>();
        private final JdbcTemplate jdbc;
        private final String schemaPrefix;
        private final String preamble;

        JdbcRunner(JdbcTemplate jdbc, String schemaPrefix, String preamble) {
            this.jdbc = jdbc;
            this.schemaPrefix = schemaPrefix;
            this.preamble = preamble;
        }

        @Override
        public void run(String text, MapSqlParameterSource values, RowCallbackHandler rows) {
            Prepared statement = prepared.computeIfAbsent(text, this::prepare);
            Object[] arguments = NamedParameterUtils.buildValueArray(statement.named(), values, null);
            jdbc.execute(statement.positional(), (PreparedStatement jdbcStatement) -> {
                new ArgumentPreparedStatementSetter(arguments).setValues(jdbcStatement);
                List<@Nullable ResultSet> results = new ArrayList<>();
                for (boolean hasRows = jdbcStatement.execute();
                        hasRows || jdbcStatement.getUpdateCount() >= 0;
                        hasRows = jdbcStatement.getMoreResults(Statement.KEEP_CURRENT_RESULT)) {
                    results.add(jdbcStatement.getResultSet());
                }
                ResultSet last = results.get(results.size() - (text.endsWith(AND_COMMIT) ? 2 : 1));
                while (last != null && last.next()) {
                    rows.processRow(last);
                }
                return true;
            });
        }

        private Prepared prepare(String text) {
            ParsedSql named = NamedParameterUtils.parseSqlStatement(preamble + text.replace("rowcall.", schemaPrefix));
            return new Prepared(named, NamedParameterUtils.substituteNamedParameters(named, null));
        }
    }

    private record Prepared(ParsedSql named, String positional) {}
}
