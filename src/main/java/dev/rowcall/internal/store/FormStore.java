package dev.rowcall.internal.store;

import dev.rowcall.internal.model.FormAnswer;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.Optional;

/** Records the console's forms that have acted. On a full disk it records nothing, so that a purge can still free space. */
public final class FormStore {

    private static final String BEGIN = """
            -- Each insert also removes old rows, so the table needs no other maintenance.
            WITH old AS (
                DELETE FROM rowcall.console_form WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.console_form WHERE sent_at < statement_timestamp() - interval '1 day' LIMIT 1000 FOR UPDATE SKIP LOCKED))
            )
            INSERT INTO rowcall.console_form (key) VALUES (:key) ON CONFLICT DO NOTHING RETURNING true
            """;

    private static final String ANSWER =
            "SELECT path, notice FROM rowcall.console_form WHERE key = :key AND path IS NOT NULL";
    private static final String END = "UPDATE rowcall.console_form SET path = :path, notice = :notice WHERE key = :key";
    private static final String FORGET = "DELETE FROM rowcall.console_form WHERE key = :key";

    private final Sql sql;

    FormStore(PrivatePool pool) {
        this.sql = pool.maintenanceSql();
    }

    /** Returns false if the form has been sent before. */
    public boolean begin(String key) {
        return DiskFull.orElse(() -> sql.query(BEGIN).param("key", key).returnsRows(), () -> true);
    }

    /** Empty until the form's action has ended. */
    public Optional<FormAnswer> answer(String key) {
        return sql.query(ANSWER)
                .param("key", key)
                .optional(row -> new FormAnswer(row.getString("path"), row.getString("notice")));
    }

    public void end(String key, FormAnswer answer) {
        DiskFull.skip(() -> sql.query(END)
                .param("key", key)
                .param("path", answer.path())
                .param("notice", answer.notice())
                .run());
    }

    public void forget(String key) {
        sql.query(FORGET).param("key", key).run();
    }
}
