package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.Sql;
import java.util.List;
import java.util.function.Supplier;

/** Lends a caller's transaction the planner settings of Rowcall's own sessions, and then gives it its own back. */
final class IndexPlans {
    private static final List<String> NAMES = List.of("enable_seqscan", "enable_bitmapscan", "jit", "plan_cache_mode");
    private static final List<String> INDEXES_ONLY = List.of("off", "off", "off", "force_generic_plan");

    private static final String EXCHANGE = """
            SELECT current_setting(name), set_config(name, value, true) FROM unnest(:names::text[], :values::text[]) AS setting (name, value)
            """;

    private IndexPlans() {}

    /** If a statement of the work fails, the transaction's rollback restores the settings. */
    static <T> T during(Sql sql, Supplier<T> work) {
        List<String> callers = exchange(sql, INDEXES_ONLY);
        T result = work.get();
        exchange(sql, callers);
        return result;
    }

    private static List<String> exchange(Sql sql, List<String> values) {
        return sql.query(EXCHANGE).texts("names", NAMES).texts("values", values).list(row -> row.getString(1));
    }
}
