package dev.rowcall.project;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Docs;
import dev.rowcall.fixture.Http;
import dev.rowcall.fixture.Internals;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.health.actuate.endpoint.HealthEndpointGroups;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class DocsTest extends DatabaseTest {

    /** What the examples take for granted. */
    private static final String SURROUNDINGS = """
            import static org.assertj.core.api.Assertions.*;
            import com.fasterxml.jackson.annotation.*;
            import com.zaxxer.hikari.*;
            import dev.rowcall.*;
            import dev.rowcall.test.*;
            import java.io.*;
            import java.net.URI;
            import java.net.http.*;
            import java.time.*;
            import java.time.format.*;
            import java.util.*;
            import org.junit.jupiter.api.Test;
            import org.springframework.beans.factory.annotation.*;
            import org.springframework.boot.context.properties.*;
            import org.springframework.boot.test.context.*;
            import org.springframework.context.ApplicationEventPublisher;
            import org.springframework.context.annotation.*;
            import org.springframework.context.i18n.*;
            import org.springframework.core.ParameterizedTypeReference;
            import org.springframework.security.authentication.*;
            import org.springframework.security.core.*;
            import org.springframework.security.core.context.*;
            import org.springframework.security.core.userdetails.*;
            import org.springframework.stereotype.*;
            import org.springframework.web.bind.annotation.*;
            import org.springframework.transaction.annotation.*;
            import org.springframework.transaction.support.*;
            record Payment(long order) {}
            record Order(long id) {}
            interface Ledger { void record(Payment payment); void recordAll(List<Payment> payments); void reverse(Payment payment, String why); }
            interface Bank { String charge(Payment payment, String idempotencyKey) throws IOException; }
            abstract class Statements { Jobs jobs; Queues queues; Schedules schedules; Payment payment; Order order; Ledger ledger; String account, customer, deliveryId, page; List<String> rows; }
            """;

    @Test
    void theJavaCompiles(@TempDir Path folder) throws IOException {
        StringBuilder source = new StringBuilder(SURROUNDINGS);
        for (String block : Docs.blocks("java")) {
            source.append(
                    block.startsWith("@")
                            ? block
                            : "class At" + source.length() + " extends Statements { void run() throws Exception {\n"
                                    + block + "}}\n");
        }
        Path file = Files.writeString(folder.resolve("Examples.java"), source);
        ByteArrayOutputStream errors = new ByteArrayOutputStream();

        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-cp", System.getProperty("java.class.path"), file.toString());

        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }

    @Test
    void theSqlRuns() throws IOException {
        app().start();
        String user = db.newUser();
        Docs.blocks("sql").forEach(sql -> db.execute(sql.replace("TO app", "TO " + user)));
        assertThat(db.texts("SELECT queue FROM rowcall.jobs ORDER BY id")).containsExactly("payments", "reminders");
    }

    @Test
    void theRequestsSucceed() throws IOException {
        Api api = api();
        String receipt = "";
        for (String line : String.join("", Docs.blocks("http")).split("\n")) {
            String[] request = (line + ' ').replace("RECEIPT", receipt).split(" ", 3);
            Http.Answer answer = Http.call(request[0], app.url("/rowcall" + request[1]), request[2], Api.KEY)
                    .join();
            assertThat(answer.status()).as("%s: %s", line, answer.body()).isBetween(200, 204);
            receipt = request[1].endsWith("/claims") ? answer.text("/jobs/0/receipt") : receipt;
        }
        api.get("/queues/emails").is(404);
    }

    @Test
    void theYamlStartsAnApplication(@TempDir Path folder) throws IOException {
        // The other blocks are values of the chart, whose own check installs them.
        List<String> blocks = Docs.blocks("yaml").stream()
                .filter(yaml -> yaml.matches("(?s)(rowcall|management).*"))
                .toList();
        Path file = Files.writeString(folder.resolve("docs.yaml"), String.join("---\n", blocks));

        Internals internals = app("spring.config.location=" + file, "BILLING_SECRET=sixteen-characters")
                .start()
                .internals();

        assertThat(internals.keepSucceeded("billing.invoices")).isEqualTo(Duration.ofDays(30));
        assertThat(internals.queuesOfKey("billing")).containsExactly("billing.*", "receipts");
        assertThat(app.bean(HealthEndpointGroups.class).get("liveness").isMember("rowcallLiveness"))
                .isTrue();
    }

    @Test
    void everyPropertyIsDocumented() throws IOException {
        String page = Files.readString(Path.of("docs/configuration.md"));
        JsonNode metadata =
                JsonMapper.shared().readTree(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));
        assertThat(metadata.get("properties").findValuesAsString("name"))
                .filteredOn(name -> name.startsWith("rowcall."))
                .isNotEmpty()
                .allSatisfy(name -> assertThat(page).contains('`' + name.replaceFirst("rowcall\\.(defaults\\.)?", "")));
    }

    @Test
    void everyLinkLeadsToAFile() throws IOException {
        for (Path page : Docs.pages()) {
            Pattern.compile("]\\((?!https?:)([^)#]+)")
                    .matcher(Files.readString(page))
                    .results()
                    .forEach(link -> assertThat(page.resolveSibling(link.group(1)))
                            .as("a link in %s", page)
                            .exists());
        }
    }
}
