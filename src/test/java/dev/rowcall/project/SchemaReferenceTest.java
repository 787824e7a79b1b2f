package dev.rowcall.project;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Holds docs/functions.sql, and the table of columns in docs/architecture.md, to the migrated schema. */
class SchemaReferenceTest extends DatabaseTest {

    private static final String HEADER = """
            -- The current text of every function, view, trigger and type in Rowcall's schema, in order of name.
            -- SchemaReferenceTest generates this file from the migrations. It is for reading, and is never run.
            -- architecture.md says what the tables and columns mean.
            """;

    /** A statement, with the comment lines just above it. A semicolon inside a dollar-quoted body does not end it. */
    private static final Pattern DEFINITION =
            Pattern.compile("(?m)^(?<comment>(?:--.*\\n)*)(?<text>CREATE (?:OR REPLACE )?"
                    + "(?<kind>FUNCTION|VIEW|TRIGGER|TYPE) (?:rowcall\\.)?(?<name>\\w+)"
                    + "(?:--.*+|\\$\\$(?s:.*?)\\$\\$|[^;$-]++|[$-])*+;)");

    private static final String OBJECTS = """
            SELECT proname::text FROM pg_proc WHERE pronamespace = 'rowcall'::regnamespace
            UNION SELECT relname FROM pg_class WHERE relnamespace = 'rowcall'::regnamespace AND relkind IN ('v', 'c')
            UNION SELECT tgname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid WHERE relnamespace = 'rowcall'::regnamespace
            """;

    @Test
    void theReferenceHasTheCurrentTextOfEveryFunctionAndView() throws IOException {
        app().start();
        Map<String, List<Definition>> latest = new TreeMap<>();
        for (String script : db.texts(
                "SELECT script FROM rowcall.flyway_schema_history WHERE type = 'SQL' ORDER BY installed_rank")) {
            addDefinitions(script, latest);
        }
        latest.keySet().retainAll(db.texts(OBJECTS));
        StringBuilder reference = new StringBuilder(HEADER);
        latest.values()
                .forEach(definitions ->
                        definitions.forEach(definition -> reference.append('\n').append(print(definition))));
        Path generated = Files.writeString(Path.of("target/functions.sql"), reference);

        assertThat(latest.keySet()).containsExactlyInAnyOrderElementsOf(db.texts(OBJECTS));
        assertThat(reference)
                .contains(
                        db.texts(
                                "SELECT replace(prosrc, '\"rowcall\".', 'rowcall.') FROM pg_proc WHERE pronamespace = 'rowcall'::regnamespace"));
        assertThat(Path.of("docs/functions.sql"))
                .as("the reference. After a migration, copy %s over it", generated)
                .hasSameTextualContentAs(generated, StandardCharsets.UTF_8);
    }

    @Test
    void theArchitecturePageExplainsEveryTableAndColumnOnce() throws IOException {
        app().start();
        String page = Files.readString(Path.of("docs/architecture.md"));
        List<String> explained = new ArrayList<>();
        String table = "";
        for (String row : page.substring(page.indexOf("| table | column | meaning |"))
                .lines()
                .skip(2)
                .toList()) {
            String[] cells = row.replace("`", "").split("\\|");
            if (!cells[1].isBlank()) {
                table = cells[1].strip();
            }
            for (String column : cells[2].isBlank() ? new String[0] : cells[2].split(",")) {
                explained.add(table + '.' + column.strip());
            }
        }

        assertThat(explained).containsExactlyInAnyOrderElementsOf(db.texts("""
                SELECT relname || '.' || attname FROM pg_class JOIN pg_attribute ON attrelid = oid
                WHERE relnamespace = 'rowcall'::regnamespace AND relkind = 'r' AND relname NOT LIKE 'flyway%'
                    AND attnum > 0 AND NOT attisdropped
                """));
    }

    /** A later migration's definition replaces an earlier one's of the same kind, and inherits its comment if it has none. */
    private static void addDefinitions(String script, Map<String, List<Definition>> latest) throws IOException {
        Matcher found = DEFINITION.matcher(Files.readString(Path.of("src/main/resources/dev/rowcall/migration", script))
                .replaceAll("\\$\\{(schema|channel)}", "rowcall"));
        while (found.find()) {
            List<Definition> sameName = latest.computeIfAbsent(found.group("name"), name -> new ArrayList<>());
            String comment = found.group("comment");
            int place = sameName.size();
            for (Definition earlier : List.copyOf(sameName)) {
                if (earlier.kind().equals(found.group("kind"))
                        && !earlier.script().equals(script)) {
                    comment = comment.isEmpty() ? earlier.comment() : comment;
                    place = sameName.indexOf(earlier);
                    sameName.remove(earlier);
                }
            }
            sameName.add(
                    place,
                    new Definition(found.group("name"), found.group("kind"), script, comment, found.group("text")));
        }
    }

    private String print(Definition definition) {
        List<String> settings = db.texts(
                "SELECT unnest(proconfig) FROM pg_proc WHERE pronamespace = 'rowcall'::regnamespace AND proname = ?",
                definition.name());
        return definition.comment()
                + "-- From " + definition.script()
                + (settings.isEmpty() ? "" : ". It runs with " + String.join(", ", settings))
                + ".\n" + definition.text() + '\n';
    }

    private record Definition(String name, String kind, String script, String comment, String text) {}
}
