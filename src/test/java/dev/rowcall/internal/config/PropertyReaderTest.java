package dev.rowcall.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.util.unit.DataSize;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PropertyReaderTest {

    private static RowcallProperties read(String yaml, Map<String, Object> variables) throws IOException {
        MockEnvironment environment = new MockEnvironment();
        environment.getPropertySources().addLast(new SystemEnvironmentPropertySource("systemEnvironment", variables));
        new YamlPropertySourceLoader()
                .load("yaml", new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8)))
                .forEach(environment.getPropertySources()::addLast);
        ConfigurationPropertySources.attach(environment);
        return PropertyReader.read(environment);
    }

    @Test
    void theDefaultsAreTheDocumentedOnes() throws IOException {
        RowcallProperties properties = read("", Map.of());
        assertThat(properties.schema()).isEqualTo("rowcall");
        assertThat(properties.maxPayload()).isEqualTo(DataSize.ofMegabytes(1));
        assertThat(properties.worker())
                .isEqualTo(new RowcallProperties.WorkerProperties(
                        true, 64, null, Duration.ofSeconds(1), Duration.ofSeconds(15), Duration.ofSeconds(20)));
        ConfiguredQueues queues = new ConfiguredQueues(properties, Set.of("q"), Set.of());
        assertThat(queues.settings().get("q"))
                .isEqualTo(new QueueSettings(
                        10,
                        Duration.ofSeconds(2),
                        Duration.ofHours(1),
                        Duration.ofMinutes(30),
                        16,
                        100,
                        1,
                        Duration.ofDays(1),
                        Durations.UNLIMITED,
                        Duration.ofSeconds(30),
                        Durations.UNLIMITED,
                        ConcurrencyLimit.NONE,
                        Rate.NONE,
                        ConcurrencyLimit.NONE,
                        Rate.NONE,
                        "hold",
                        "",
                        List.of(),
                        Events.NONE));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "90",
                "'90'",
                "90.0",
                "90s",
                "90S",
                "PT1M30S",
                "90000ms",
                "' 90s '",
                "'${other:90}'",
                "1m30s",
                "1.5 min",
                "90\u00A0s"
            })
    void aDurationMayBeWrittenInManyWays(String written) throws IOException {
        assertThat(read("rowcall.worker.lease: " + written, Map.of()).worker().lease())
                .isEqualTo(Duration.ofSeconds(90));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"5000", "'5000'", "5_000", "'5_000'", "5000.0", "5e3", "+5000", "'${other:5000}'", "5000\u00A0"})
    void aBareMultipleOfAThousandIsRefusedBecauseSpringWouldReadMilliseconds(String written) {
        for (String setting : List.of("worker.lease", "defaults.timeout", "queues.q.backoff")) {
            assertThatThrownBy(() -> read("rowcall." + setting + ": " + written, Map.of()))
                    .hasMessageContainingAll(
                            "rowcall." + setting, "write 5000ms or 5s for milliseconds, or 5000s for seconds");
        }
    }

    @Test
    void aVariableWithABareMultipleOfAThousandIsRefusedEvenBeyondTheRange() {
        assertThatThrownBy(() -> read("", Map.of("ROWCALL_DEFAULTS_KEEPFAILED", "31536000000")))
                .hasMessageContaining("write 31536000000ms or 31536000s for milliseconds");
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "'\"0.000\"', 0", "3600, 3600", "'\"5.000\"', 5", "5000s, 5000", "5000ms, 5"})
    void anyOtherNumberIsSeconds(String written, long seconds) throws IOException {
        assertThat(read("rowcall.defaults.keep-failed: " + written, Map.of())
                        .defaults()
                        .keepFailed())
                .isEqualTo(Duration.ofSeconds(seconds));
    }

    @Test
    void aCapitalMIsRefusedBecauseItMayMeanAMonth() {
        assertThatThrownBy(() -> read("rowcall.defaults: {keep-failed: 1M, rate: 100/M}", Map.of()))
                .hasMessageContainingAll(
                        "rowcall.defaults.keep-failed is '1M', which has a capital M",
                        "write 1m for minutes, or 30d for months",
                        "rowcall.defaults.rate is '100/M', which has a capital M",
                        "write 100/m for minutes");
    }

    @ParameterizedTest
    @ValueSource(strings = {"100/M", "100/1M", "100 / MIN", "100/Minute", "100\u00A0/\u00A0m\u200B"})
    void aStoredRateWithACapitalMIsStillOneAMinute(String stored) {
        assertThat(QueueSettings.of(QueueProperties.of(Map.of("rate", stored))).rate())
                .isEqualTo(new Rate(100, Duration.ofMinutes(1)));
    }

    @Test
    void aQueuesSettingsLieOverTheDefaultsAndTheEnvironmentOverBoth() throws IOException {
        RowcallProperties properties = read(
                """
                rowcall:
                  defaults: {max-attempts: 3, timeout: none}
                  queues:
                    "[billing.invoices]": {maxAttempts: 4, backoff: 7, keep-succeeded: Forever}
                    send_mail: {concurrency: 2}
                    elsewhere: {max-attempts: 6}
                """,
                Map.of(
                        "ROWCALL_QUEUES_BILLINGINVOICES_MAXATTEMPTS",
                        "5",
                        "ROWCALL_QUEUES_SENDMAIL_MAX_BACKOFF",
                        "9",
                        "ROWCALL_WORKER_SHUTDOWN_GRACE",
                        "1"));

        ConfiguredQueues queues = new ConfiguredQueues(properties, Set.of("billing.invoices", "send_mail"), Set.of());

        assertThat(queues.settings()).containsOnlyKeys("billing.invoices", "send_mail", "elsewhere");
        assertThat(queues.settings().get("billing.invoices"))
                .returns(5, QueueSettings::maxAttempts)
                .returns(Duration.ofSeconds(7), QueueSettings::backoff)
                .returns(Duration.ofHours(1), QueueSettings::maxBackoff)
                .returns(Durations.UNLIMITED, QueueSettings::timeout)
                .returns(Durations.UNLIMITED, QueueSettings::keepSucceeded);
        assertThat(queues.settings().get("send_mail"))
                .returns(3, QueueSettings::maxAttempts)
                .returns(Duration.ofSeconds(9), QueueSettings::maxBackoff);
        assertThat(queues.settings().get("send_mail").concurrency()).isEqualTo(2);
        assertThat(properties.worker().shutdownGrace()).isEqualTo(Duration.ofSeconds(1));
    }

    @Test
    void aVariableThatFitsTwoQueuesIsRefused() throws IOException {
        RowcallProperties properties = read("", Map.of("ROWCALL_QUEUES_AB_TIMEOUT", "5"));
        assertThatThrownBy(() -> new ConfiguredQueues(properties, Set.of("a.b", "a-b"), Set.of()))
                .hasMessageContaining("[a-b, a.b]");
    }

    @Test
    void everyFaultIsNamedAtOnce() {
        Throwable refusal = catchThrowable(() -> read("""
                rowcall:
                  schema: public
                  max-payload: big
                  wroker: {enabled: false}
                  notifications: {enabled: maybe, url: "postgres://me:hunter2@db"}
                  worker: {concurrency: 0, lease: forever, poll-interval: 1ms, shutdown-grace: "", transactional-concurrency: 2.5}
                  defaults: {backoff: -1, timeout: 0, max-atempts: 3}
                  queues:
                    billing.invoices: {timeout: 5}
                    "[a b]": {timeout: 5}
                    mail: 5
                  http.keys:
                    a: {secret: hunter2, scopes: [read, write]}
                    b: {secret: hunter2, scopes: read, queues: "a b"}
                    c: {secret: "${UNSET}"}
                    d: hunter2
                    e: {secret: " hunter2-fifteen ", scopes: read}
                  http.max-in-flight: 64
                """, Map.of("ROWCALL_WORKER_LEAS", "5")));

        assertThat(refusal).isInstanceOf(ConfigurationException.class).hasMessageNotContaining("hunter2");
        assertThat(refusal.getMessage())
                .contains(
                        "rowcall.schema is 'public'",
                        "rowcall.max-payload is 'big', which is not a size",
                        "rowcall.wroker.enabled is not a setting",
                        "rowcall.notifications.enabled is 'maybe', which is neither true nor false",
                        "rowcall.notifications.url is not a JDBC URL",
                        "rowcall.worker.concurrency is 0",
                        "rowcall.worker.lease is 'forever', which is not a duration",
                        "rowcall.worker.poll-interval is 1ms; it must be at least 10ms",
                        "rowcall.worker.shutdown-grace is empty",
                        "rowcall.worker.transactional-concurrency is '2.5', which is not a whole number",
                        "rowcall.worker.leas is not a setting of Rowcall (it comes from an environment variable)",
                        "rowcall.defaults.backoff is '-1', which must be from zero",
                        "rowcall.defaults.timeout is 0",
                        "rowcall.defaults.max-atempts is not a setting of Rowcall. Under rowcall.defaults there are backoff, batch-size,",
                        "rowcall.queues.billing.invoices.timeout is not a setting of Rowcall. Write a dotted queue name as",
                        "rowcall.queues[a b] is not a valid queue name",
                        "rowcall.queues.mail is not a setting",
                        "rowcall.http.keys.a.scopes[1] is 'write'",
                        "rowcall.http.keys.b.secret is also that of the key a",
                        "rowcall.http.keys.b.queues has 'a b'",
                        "rowcall.http.keys.c.secret is missing, holds a ${placeholder}",
                        "rowcall.http.keys.c.scopes names none",
                        "rowcall.http.keys.e.secret has fewer than 16 characters",
                        "rowcall.http.max-in-flight is 64B; it must be at least 1MB",
                        "rowcall.http.keys.d is not a setting");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            queues.q.rate: [100/s, 1000/h]       | queues.q.rate is a list
            queues.q.timeout: [90]               | queues.q.timeout is a list
            queues.q.topics: [[a]]               | queues.q.topics[0] is a list
            schedules.s.payload: [1, 2]          | schedules.s.payload is a list, and takes one value. Write the payload as JSON in quotes
            queues.q.timeout: off                | queues.q.timeout is false, as YAML also reads on, off
            queues.q.dead-letter-queue: off      | queues.q.dead-letter-queue is false
            queues.q.topics: no                  | queues.q.topics is false
            queues.q.topics: [a, b c]            | queues.q.topics has 'b c', which is not a valid name
            schedules.s.queue: a b               | schedules.s.queue is 'a b', which is not a valid name
            schedules.s.payload: "[1, x]"        | schedules.s.payload is not JSON near column 5
            """)
    void aValueOfTheWrongShapeIsRefusedAndNotPassedOver(String yaml, String fault) {
        assertThatThrownBy(() -> read("rowcall." + yaml, Map.of())).hasMessageContaining("rowcall." + fault);
    }

    @Test
    void aListMayBeOverriddenAndAPayloadBeABoolean() throws IOException {
        RowcallProperties properties = read("""
                rowcall:
                  queues.q.topics: [a, b]
                  schedules.s: {cron: "@daily", queue: "q ", payload: true}
                """, Map.of("ROWCALL_QUEUES_Q_TOPICS", "c"));

        assertThat(properties.queues().get("q").topics()).containsExactly("c");
        assertThat(properties.schedules().get("s"))
                .isEqualTo(new ScheduleProperties("@daily", "UTC", "q", "true", null, 4, Map.of(), null));
    }

    @Test
    void queuesWhoseNamesDifferInPunctuationEachKeepTheirSettings() throws IOException {
        RowcallProperties properties = read("""
                rowcall.queues:
                  "[orders.eu]": {max-attempts: 1}
                  orderseu: {max-attempts: 1}
                """, Map.of());

        assertThat(properties.queues()).containsOnlyKeys("orders.eu", "orderseu");
    }

    @Test
    void aNullLeavesASettingUnset() throws IOException {
        assertThat(read("", Collections.singletonMap("ROWCALL_DEFAULTS_RATE", null)))
                .isEqualTo(read("", Map.of()));
    }

    @Test
    void whatKubernetesPutsIntoAPodForAServiceIsNoFault() throws IOException {
        Map<String, Object> links = Stream.of(
                        "SERVICE_HOST",
                        "SERVICE_PORT",
                        "SERVICE_PORT_HTTP",
                        "PORT",
                        "PORT_8080_TCP",
                        "PORT_8080_TCP_ADDR")
                .flatMap(suffix -> Stream.of("ROWCALL_" + suffix, "ROWCALL_DB_" + suffix))
                .collect(Collectors.toMap(name -> name, name -> "x"));
        assertThat(read("", links)).isEqualTo(read("", Map.of()));
    }

    @Test
    void everyPropertyHasMetadataForTheIde() throws IOException {
        JsonNode metadata =
                JsonMapper.shared().readTree(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));
        assertThat(metadata.get("properties").values())
                .allMatch(property -> property.hasNonNull("description"))
                .extracting(property -> property.get("name").asString())
                .contains(
                        "rowcall.worker.lease",
                        "rowcall.defaults.keep-failed",
                        "rowcall.queues",
                        "rowcall.http.keys",
                        "rowcall.migration.url");
    }

    @Test
    void aVariableChangesTheScheduleKeyOrQueueThatAFileNamesWithDashesAndMakesNoSecond() throws IOException {
        RowcallProperties properties = read(
                """
                rowcall:
                  schedules.nightly-report: {cron: "0 2 * * *", queue: reports}
                  http.keys.billing-app: {scopes: read}
                  queues.order-mail: {max-attempts: 3}
                """,
                Map.of(
                        "ROWCALL_SCHEDULES_NIGHTLYREPORT_CRON",
                        "0 3 * * *",
                        "ROWCALL_HTTP_KEYS_BILLINGAPP_SECRET",
                        "sixteen-letters!",
                        "ROWCALL_QUEUES_ORDERMAIL_RATE",
                        "5/s"));

        assertThat(properties.schedules())
                .isEqualTo(Map.of(
                        "nightly-report",
                        new ScheduleProperties("0 3 * * *", "UTC", "reports", "null", null, 4, Map.of(), null)));
        assertThat(properties.http().keys()).containsOnlyKeys("billing-app");
        assertThat(properties.queues())
                .isEqualTo(Map.of("order-mail", QueueProperties.of(Map.of("maxAttempts", 3, "rate", "5/s"))));
    }
}
