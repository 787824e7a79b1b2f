package dev.rowcall.internal.store.connection;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.SqlParameterValue;
import org.springframework.jdbc.core.namedparam.MapSqlParameterSource;
import org.springframework.jdbc.core.namedparam.NamedParameterUtils;
import org.springframework.jdbc.core.namedparam.ParsedSql;

/** Runs statements on one DataSource. They are written for the schema {@code rowcall}, and moved to the real one. */
public final class Sql {

    private final JdbcTemplate jdbc;
    private final String schemaPrefix;
    private final String preamble;
    private final Map<String, Prepared> prepared = new ConcurrentHashMap<>();

    /** The preamble's statements are sent before each other one, in the same round trip and transaction. */
    public Sql(DataSource dataSource, String schema, String... preamble) {
        this.jdbc = new JdbcTemplate(dataSource);
        this.schemaPrefix = '"' + schema + "\".";
        this.preamble = String.join("", preamble);
    }

    public <T> List<T> list(String statement, Map<String, ?> parameters, Reader<T> reader) {
        List<T> values = new ArrayList<>();
        forEach(statement, parameters, row -> values.add(reader.read(row)));
        return values;
    }

    public <T> Optional<T> optional(String statement, Map<String, ?> parameters, Reader<T> reader) {
        return list(statement, parameters, reader).stream().findFirst();
    }

    /** For a statement that always has exactly one row. */
    public <T> T single(String statement, Map<String, ?> parameters, Reader<T> reader) {
        return list(statement, parameters, reader).get(0);
    }

    public void run(String statement, Map<String, ?> parameters) {
        forEach(statement, parameters, row -> {});
    }

    /** Of several statements in one text, only the last one's rows are read. */
    public void forEach(String statement, Map<String, ?> parameters, RowCallbackHandler handler) {
        Prepared ready = prepared.computeIfAbsent(
                statement, written -> Prepared.of(preamble + written.replace("rowcall.", schemaPrefix)));
        Object[] values =
                NamedParameterUtils.buildValueArray(ready.named(), new MapSqlParameterSource(parameters), null);
        jdbc.execute(ready.positional(), (PreparedStatement call) -> {
            new ArgumentPreparedStatementSetter(values).setValues(call);
            ResultSet last = null;
            for (boolean hasRows = call.execute();
                    hasRows || call.getUpdateCount() >= 0;
                    hasRows = call.getMoreResults(Statement.KEEP_CURRENT_RESULT)) {
                last = call.getResultSet();
            }
            while (last != null && last.next()) {
                handler.processRow(last);
            }
            return true;
        });
    }

    /** A key for an advisory lock on this name, in this schema. Two names that share one only wait for each other. */
    public long lockKey(String name) {
        return (long) schemaPrefix.hashCode() << Integer.SIZE | Integer.toUnsignedLong(name.hashCode());
    }

    /** One field of each value, as a parameter for {@code unnest}. */
    public static <T> long[] longs(Collection<T> values, ToLongFunction<T> field) {
        return values.stream().mapToLong(field).toArray();
    }

    /** One field of each value, as a parameter for {@code unnest}. */
    public static <T> String[] texts(Collection<T> values, Function<T, @Nullable String> field) {
        return values.stream().map(field).toArray(String[]::new);
    }

    /** A parameter that may be null, which the statement casts to its type. */
    public static SqlParameterValue nullable(@Nullable Object value) {
        return new SqlParameterValue(Types.VARCHAR, value == null ? null : value.toString());
    }

    /** Empty for SQL's null. */
    public static List<Long> ids(ResultSet row, String column) throws SQLException {
        java.sql.Array ids = row.getArray(column);
        return ids == null ? List.of() : List.of((Long[]) ids.getArray());
    }

    public static @Nullable Instant instant(ResultSet row, String column) throws SQLException {
        OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
        return time == null ? null : time.toInstant();
    }

    public static long micros(Duration duration) {
        return TimeUnit.MICROSECONDS.convert(duration);
    }

    /** NamedParameterJdbcTemplate would build the text anew for each call, and the driver would hash it anew. */
    private record Prepared(ParsedSql named, String positional) {
        static Prepared of(String text) {
            ParsedSql named = NamedParameterUtils.parseSqlStatement(text);
            return new Prepared(named, NamedParameterUtils.substituteNamedParameters(named, null));
        }
    }

    public interface Reader<T> {
        T read(ResultSet row) throws SQLException;
    }
}
