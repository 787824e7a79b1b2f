package dev.rowcall.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.JobInfo;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SqlTest extends DatabaseTest {

    @Test
    void enqueueTakesALiteralJsonOrJsonbAndNamedOptions() {
        app().start();
        db.execute("""
                SELECT rowcall.enqueue('q', '{"order":  1.10}'), rowcall.enqueue('q', '[2]'::json), rowcall.enqueue('q', jsonb_build_object('n', 3))
                """);
        db.number("SELECT rowcall.enqueue(?, ?)", "q", "4");
        long id = db.number("""
                SELECT rowcall.enqueue(queue => 'q', payload => '5', priority => 9, run_at => '2099-01-01Z', headers => '{"k": "v"}')
                """);

        assertThat(db.texts("SELECT payload::text FROM rowcall.jobs ORDER BY id"))
                .containsExactly("{\"order\":  1.10}", "[2]", "{\"n\": 3}", "4", "5");
        assertThat(app.job(id))
                .returns(9, JobInfo::priority)
                .returns(Instant.parse("2099-01-01T00:00:00Z"), JobInfo::runAt)
                .returns(Map.of("k", "v"), JobInfo::headers);
    }

    @Test
    void aTriggersJobSharesTheFateOfItsRow() {
        createLedger();
        app().start();
        db.execute("""
                CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM rowcall.enqueue('q', to_json(NEW)); RETURN NEW; END $$;
                CREATE TRIGGER announce AFTER INSERT ON ledger FOR EACH ROW EXECUTE FUNCTION announce()
                """);
        db.execute("BEGIN; INSERT INTO ledger VALUES (1); ROLLBACK; INSERT INTO ledger VALUES (2)");
        assertThat(db.texts("SELECT payload ->> 'entry' FROM rowcall.jobs")).containsExactly("2");
    }

    @Test
    void enqueueRefusesByNameWhatJavaRefuses() {
        app("rowcall.max-payload=1KB").start();
        Map<String, String> cases = Map.ofEntries(
                Map.entry("'a b', '1'", "queue 'a b' is not a valid name"),
                Map.entry("E'q\\n', '1'", "is not a valid name"),
                Map.entry("repeat('q', 81), '1'", "is not a valid name"),
                Map.entry("NULL, '1'", "queue NULL is not"),
                Map.entry("'q', NULL", "payload is NULL"),
                Map.entry("'q', '{oops'", "invalid input syntax for type json"),
                Map.entry("'q', to_json(repeat('x', 1023))", "payload is 1025 bytes, more than the 1024"),
                Map.entry("'q', '1', priority => 10", "priority is 10"),
                Map.entry("'q', '1', run_at => 'infinity'", "run_at is infinity"),
                Map.entry("'q', '1', headers => '[]'", "headers must be a JSON object"),
                Map.entry("'q', '1', headers => '{\"n\": 1}'", "header 'n' must be a JSON string"),
                Map.entry("'q', '1', headers => '{\"Rowcall-x\": \"\"}'", "reserved"),
                Map.entry("'q', '1', headers => jsonb_build_object('k', repeat('v', 20000))", "headers are limited"));
        cases.forEach((arguments, message) -> assertThatThrownBy(
                        () -> db.execute("SELECT rowcall.enqueue(" + arguments + ")"), arguments)
                .rootCause()
                .hasMessageContaining(message));
        assertThat(db.jobs("true")).isZero();
    }

    @Test
    void theViewHasTheDocumentedColumns() {
        app().start();
        assertThat(
                        db.texts(
                                "SELECT attname || ' ' || atttypid::regtype FROM pg_attribute WHERE attrelid = 'rowcall.jobs'::regclass ORDER BY attnum"))
                .containsExactly(
                        "id bigint",
                        "queue text",
                        "state text",
                        "priority smallint",
                        "attempts integer",
                        "payload json",
                        "result json",
                        "headers jsonb",
                        "run_at timestamp with time zone",
                        "created_at timestamp with time zone",
                        "started_at timestamp with time zone",
                        "finished_at timestamp with time zone",
                        "worker text",
                        "last_error text",
                        "group_key text",
                        "unique_key text",
                        "debounce_key text",
                        "tenant text");
    }
}
