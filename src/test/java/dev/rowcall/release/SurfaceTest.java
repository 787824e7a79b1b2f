package dev.rowcall.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Internals;
import dev.rowcall.fixture.Snapshots;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.core.ResolvableType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What programs are written against. Nothing here may go or change in a later release. */
class SurfaceTest extends DatabaseTest {
    /** In a form that every version of PostgreSQL gives alike, so without the bodies of views and functions. */
    private static final String SCHEMA = """
            WITH relation AS (
                SELECT oid, relname, relkind FROM pg_class WHERE relnamespace = 'rowcall'::regnamespace AND relname NOT LIKE 'flyway%'
            )
            SELECT format('%s %s, column %s: %s %s%s', CASE relkind WHEN 'r' THEN 'table' ELSE 'view' END, relname, to_char(attnum, 'FM00'),
                attname, format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN ' NOT NULL' END)
            FROM relation JOIN pg_attribute ON attrelid = oid WHERE relkind IN ('r', 'v') AND attnum > 0 AND NOT attisdropped
            UNION ALL
            SELECT format('table %s, constraint %s', relname, conname)
            FROM relation JOIN pg_constraint ON conrelid = relation.oid WHERE contype = 'c'
            UNION ALL
            SELECT format('table %s, trigger %s', relname, tgname) FROM relation JOIN pg_trigger ON tgrelid = relation.oid
            UNION ALL
            SELECT format('table %s, index %s', relname, regexp_replace(replace(pg_get_indexdef(indexrelid), ' ON rowcall.' || relname, ''),
                '^CREATE |INDEX |USING btree |::text| (?= )|\\n', '', 'g'))
            FROM relation JOIN pg_index ON indrelid = oid
            UNION ALL
            SELECT format('function %s(%s) returns %s', proname, pg_get_function_arguments(oid), pg_get_function_result(oid))
            FROM pg_proc WHERE pronamespace = 'rowcall'::regnamespace
            UNION ALL
            SELECT format('migration %s, checksum %s', script, checksum) FROM rowcall.flyway_schema_history WHERE type = 'SQL'
            """;

    @Test
    void theJavaApi() throws IOException {
        Stream<String> types = new ClassFileImporter()
                .importPath("target/classes").stream()
                        .filter(type -> type.getPackageName().matches("dev\\.rowcall(\\.test)?")
                                && type.getModifiers().contains(JavaModifier.PUBLIC))
                        .map(JavaClass::getName)
                        .sorted();
        StringWriter text = new StringWriter();
        int status = java.util.spi.ToolProvider.findFirst("javap")
                .orElseThrow()
                .run(
                        new PrintWriter(text),
                        new PrintWriter(text),
                        Stream.concat(Stream.of("-protected", "-cp", "target/classes"), types)
                                .toArray(String[]::new));

        assertThat(status).as(text.toString()).isZero();
        Snapshots.assertUnchanged(
                "java-api.txt", text.toString().replaceAll("Compiled from .*|\\bjava\\.(lang|util|time)\\.", ""));
    }

    @Test
    void theSchema() throws IOException {
        app().start();

        Snapshots.assertUnchanged("schema.txt", db.texts(SCHEMA).stream());
    }

    @Test
    void theOpenApiDocument() throws IOException {
        Snapshots.assertUnchanged(
                "openapi.json", api().get("/openapi.json").is(200).json().toPrettyString());
    }

    @Test
    void theProperties() throws IOException {
        Snapshots.assertUnchanged(
                "properties.txt", properties("rowcall", ResolvableType.forClass(Internals.PROPERTIES)));
    }

    @Test
    void theMeters() throws IOException {
        app().handler("q", Integer.class, job -> {}).start();
        app.internals().readQueueDepths();
        app.jobs().publish("t", 1);

        Snapshots.assertUnchanged(
                "meters.txt",
                app.bean(MeterRegistry.class).getMeters().stream()
                        .map(Meter::getId)
                        .filter(id -> id.getName().startsWith("rowcall."))
                        .map(id -> id.getName()
                                + ' '
                                + id.getType()
                                + ' '
                                + id.getTags().stream()
                                        .map(tag -> tag.getKey() + '=' + tag.getValue())
                                        .toList()
                                + (id.getBaseUnit() == null ? "" : " in " + id.getBaseUnit())));
    }

    @Test
    void theChartsValues() throws IOException {
        Snapshots.assertUnchanged(
                "chart-values.txt",
                values("", JsonMapper.shared().readTree(Path.of("helm/rowcall/values.schema.json"))));
    }

    private static Stream<String> properties(String name, ResolvableType type) {
        if (type.toClass() == Map.class) {
            return properties(name + ".<name>", type.getGeneric(1));
        }
        if (!type.toClass().isRecord()) {
            return Stream.of(name + ": " + type.toString().replaceAll("[\\w.]+[.$]", ""));
        }
        return Stream.of(type.toClass().getRecordComponents())
                .flatMap(part -> properties(
                        name + '.' + DataObjectPropertyName.toDashedForm(part.getName()),
                        ResolvableType.forType(part.getGenericType())));
    }

    private static Stream<String> values(String prefix, JsonNode schema) {
        Stream<String> named = schema.path("properties")
                .propertyStream()
                .flatMap(value -> Stream.concat(
                        Stream.of(prefix + value.getKey()), values(prefix + value.getKey() + '.', value.getValue())));
        return schema.path("additionalProperties").isObject()
                ? Stream.concat(named, values(prefix + "<name>.", schema.get("additionalProperties")))
                : named;
    }
}
