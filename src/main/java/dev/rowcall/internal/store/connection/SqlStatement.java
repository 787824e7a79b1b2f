package dev.rowcall.internal.store.connection;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.SqlParameterValue;
import org.springframework.jdbc.core.namedparam.MapSqlParameterSource;

/** One execution of a statement, with named parameters in the style of {@code JdbcClient}. */
public final class SqlStatement {

    private final MapSqlParameterSource values = new MapSqlParameterSource();
    private final String text;
    private final Sql.Runner runner;

    SqlStatement(String text, Sql.Runner runner) {
        this.text = text;
        this.runner = runner;
    }

    public SqlStatement param(String name, Object value) {
        values.addValue(name, value);
        return this;
    }

    /** Passes the duration as a number of microseconds. */
    public SqlStatement param(String name, Duration value) {
        return param(name, TimeUnit.MICROSECONDS.convert(value));
    }

    /** Passes the time as text, which the statement casts. */
    public SqlStatement param(String name, Instant value) {
        return param(name, value.toString());
    }

    /** Passes the value as text, so that a null does not change the type and make the driver prepare again. */
    public SqlStatement nullable(String name, @Nullable Object value) {
        return param(name, new SqlParameterValue(Types.VARCHAR, value == null ? null : value.toString()));
    }

    /** Passes one field of each item as an array. */
    public <T> SqlStatement longs(String name, Collection<T> items, ToLongFunction<T> field) {
        return param(name, items.stream().mapToLong(field).toArray());
    }

    public SqlStatement longs(String name, Collection<? extends Number> items) {
        return longs(name, items, Number::longValue);
    }

    /** Passes one field of each item as an array. */
    public <T> SqlStatement texts(String name, Collection<T> items, Function<T, @Nullable String> field) {
        return param(name, items.stream().map(field).toArray(String[]::new));
    }

    public SqlStatement texts(String name, Collection<String> items) {
        return param(name, items.toArray(String[]::new));
    }

    public void run() {
        forEach(row -> {});
    }

    public void forEach(RowCallbackHandler handler) {
        runner.run(text, values, handler);
    }

    public <T> List<T> list(RowReader<T> reader) {
        List<T> found = new ArrayList<>();
        forEach(row -> found.add(reader.read(row)));
        return found;
    }

    public <T> Optional<T> optional(RowReader<T> reader) {
        return list(reader).stream().findFirst();
    }

    /** For a statement that always returns exactly one row. */
    public <T> T single(RowReader<T> reader) {
        return list(reader).get(0);
    }

    public boolean returnsRows() {
        return !list(row -> true).isEmpty();
    }

    public <K, V> Map<K, V> map(RowReader<K> key, RowReader<V> value) {
        Map<K, V> found = new HashMap<>();
        forEach(row -> found.put(key.read(row), value.read(row)));
        return found;
    }

    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }
}
