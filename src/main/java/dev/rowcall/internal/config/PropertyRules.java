package dev.rowcall.internal.config;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** The ranges of the properties' values. */
final class PropertyRules {

    static final int MOST = 1_000_000;
    private static final DataSize LARGEST_PAYLOAD = DataSize.ofMegabytes(16);
    private static final Pattern SCHEMA = Pattern.compile("(?!pg_|public$)[a-z_][a-z0-9_]{0,62}");
    private static final Pattern QUEUE_PATTERN = Pattern.compile("[A-Za-z0-9._*-]{1,80}");

    /** What a header can carry, less the mark of a placeholder that nothing has filled. */
    private static final Pattern SECRET = Pattern.compile("(?!.*\\$\\{)[\\x20-\\x7E]+");

    private static final int SHORTEST_SECRET = 16;

    private final List<String> faults = new ArrayList<>();

    private PropertyRules() {}

    static List<String> check(RowcallProperties properties) {
        PropertyRules rules = new PropertyRules();
        rules.require(
                SCHEMA.matcher(properties.schema()).matches(),
                "schema is '%s'; name a schema of Rowcall's own, in up to 63 lower-case letters, digits and underscores"
                        .formatted(properties.schema()));
        rules.require(
                properties.maxPayload().toBytes() >= 2
                        && properties.maxPayload().compareTo(LARGEST_PAYLOAD) <= 0,
                "max-payload is " + properties.maxPayload() + "; it must be from 2B to 16MB");
        rules.checkUrl("migration.url", properties.migration().url());
        rules.checkUrl("notifications.url", properties.notifications().url());
        rules.require(
                !StringUtils.hasText(properties.migration().password())
                        || StringUtils.hasText(properties.migration().username()),
                "migration.password is set without rowcall.migration.username; set both or neither");
        rules.checkWorker(properties.worker());
        rules.checkQueue("defaults", "", properties.defaults());
        properties.queues().forEach((name, queue) -> {
            rules.require(
                    QueueNames.isValid(name), "queues[" + name + "] is not a valid queue name; " + QueueNames.RULE);
            rules.checkQueue(name.contains(".") ? "queues[" + name + ']' : "queues." + name, name, queue);
        });
        rules.require(
                properties.defaults().topics() == null
                        && properties.defaults().events() == null
                        && properties.defaults().deadLetterQueue() == null,
                "defaults cannot have topics, events or a dead-letter-queue, which would reach queues that nobody meant; set them under rowcall.queues.<name>");
        properties
                .defaults()
                .whyHoldIsVoid()
                .ifPresent(fault -> rules.require(false, "defaults.on-group-failure " + fault));
        properties.schedules().forEach(rules::checkSchedule);
        rules.checkCount("http.max-waiting", properties.http().maxWaiting());
        DataSize inFlight = properties.http().maxInFlight();
        rules.require(
                inFlight == null || inFlight.toMegabytes() >= 1,
                "http.max-in-flight is " + inFlight + "; it must be at least 1MB");
        rules.checkKeys(properties.http().keys());
        properties
                .http()
                .roles()
                .byScope()
                .forEach((scope, role) -> rules.require(
                        !role.contains(","),
                        "http.roles." + scope.name().toLowerCase(Locale.ROOT) + " is '" + role + "'; name one role"));
        return rules.faults;
    }

    private void checkWorker(RowcallProperties.WorkerProperties worker) {
        checkCount("worker.concurrency", worker.concurrency());
        checkCount("worker.transactional-concurrency", worker.transactionalConcurrency());
        checkAtLeast("worker.poll-interval", worker.pollInterval(), Duration.ofMillis(10));
        checkAtLeast("worker.lease", worker.lease(), Duration.ofSeconds(1));
    }

    private void checkQueue(String path, String name, QueueProperties queue) {
        queue.check(
                name,
                (setting, fault) ->
                        require(false, path + '.' + DataObjectPropertyName.toDashedForm(setting) + ' ' + fault));
    }

    private void checkSchedule(String name, ScheduleProperties schedule) {
        String path = name.contains(".") ? "schedules[" + name + ']' : "schedules." + name;
        require(QueueNames.isValid(name), path + " is not a valid name; " + QueueNames.RULE);
        if (schedule.switchedOff()) {
            return;
        }
        schedule.check((field, fault) -> require(false, path + '.' + field + ' ' + fault));
        try {
            JsonMapper.shared().readTree(schedule.payload());
        } catch (JacksonException e) {
            String where = e.getLocation() == null
                    ? ""
                    : " near column " + e.getLocation().getColumnNr();
            require(
                    false,
                    path + ".payload is not JSON" + where
                            + "; write it as a text, such as '{\"kind\": \"daily\"}' or '\"daily\"'");
        }
    }

    private void checkKeys(Map<String, ApiKey> keys) {
        Map<String, String> nameBySecret = new HashMap<>();
        keys.forEach((name, key) -> {
            String path = "http.keys." + name;
            String twin = nameBySecret.putIfAbsent(key.secret(), name);
            if (SECRET.matcher(key.secret()).matches()) {
                require(twin == null, path + ".secret is also that of the key " + twin + "; give each key its own");
                require(
                        key.secret().length() >= SHORTEST_SECRET,
                        path
                                + ".secret has fewer than 16 characters, so it could be guessed; make one with 'openssl rand -hex 16'");
            } else {
                require(
                        false,
                        path
                                + ".secret is missing, holds a ${placeholder} that is not set, or is not printable ASCII; give it a long random text");
            }
            require(!key.scopes().isEmpty(), path + ".scopes names none; choose from produce, consume, read and admin");
            key.queues()
                    .forEach(pattern -> require(
                            QUEUE_PATTERN.matcher(pattern).matches(),
                            path + ".queues has '" + pattern
                                    + "'; a pattern is a queue name in which * stands for anything"));
        });
    }

    private void checkUrl(String path, @Nullable String url) {
        require(
                !StringUtils.hasText(url) || url.startsWith("jdbc:"),
                path + " is not a JDBC URL; write jdbc:postgresql://host:5432/database");
    }

    private void checkCount(String path, @Nullable Integer count) {
        require(
                count == null || (count >= 1 && count <= MOST),
                path + " is " + count + "; it must be from 1 to 1,000,000");
    }

    private void checkAtLeast(String path, Duration value, Duration least) {
        require(
                value.compareTo(least) >= 0,
                path + " is " + Durations.format(value) + "; it must be at least " + Durations.format(least));
    }

    private void require(boolean holds, String fault) {
        if (!holds) {
            faults.add("rowcall." + fault + '.');
        }
    }
}
