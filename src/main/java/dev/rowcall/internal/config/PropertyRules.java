package dev.rowcall.internal.config;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** Checks the ranges of the bound properties. Bean Validation would add a dependency to every application. */
final class PropertyRules {

    static final int MOST = 1_000_000;
    private static final DataSize LARGEST_PAYLOAD = DataSize.ofMegabytes(16);
    private static final Pattern SCHEMA = Pattern.compile("(?!pg_|public$)[a-z_][a-z0-9_]{0,62}");
    private static final Pattern QUEUE_PATTERN = Pattern.compile("[A-Za-z0-9._*-]{1,80}");

    /** Matches text that an HTTP header can carry and that holds no unresolved placeholder. */
    private static final Pattern SECRET = Pattern.compile("(?!.*\\$\\{)[\\x20-\\x7E]+");

    private static final int SHORTEST_SECRET = 16;
    private static final int MOST_MDC_KEYS = 20;
    private static final Pattern MDC_KEY = Pattern.compile("[\\w.-]{1,100}");
    private static final Pattern CREDENTIAL =
            Pattern.compile("(?i)passw|secret|token|credential|authorization|bearer|cookie|jwt|apikey|sessionid");

    private final List<String> problems = new ArrayList<>();

    private PropertyRules() {}

    static List<String> check(RowcallProperties properties) {
        PropertyRules rules = new PropertyRules();
        rules.checkDatabase(properties);
        rules.checkWorker(properties.worker());
        rules.checkContext(properties.context());
        rules.checkQueues(properties.defaults(), properties.queues());
        properties.schedules().forEach(rules::checkSchedule);
        rules.checkHttp(properties.http());
        return rules.problems;
    }

    private void checkDatabase(RowcallProperties properties) {
        require(
                SCHEMA.matcher(properties.schema()).matches(),
                "schema is '%s'; name a schema of Rowcall's own, in up to 63 lower-case letters, digits and underscores"
                        .formatted(properties.schema()));
        DataSize maxPayload = properties.maxPayload();
        require(
                maxPayload.toBytes() >= 2 && maxPayload.compareTo(LARGEST_PAYLOAD) <= 0,
                "max-payload is " + maxPayload + "; it must be from 2B to 16MB");
        RowcallProperties.Migration migration = properties.migration();
        checkUrl("migration.url", migration.url());
        checkUrl("notifications.url", properties.notifications().url());
        if (StringUtils.hasText(migration.password()) && !StringUtils.hasText(migration.username())) {
            refuse("migration.password is set without rowcall.migration.username; set both or neither");
        }
    }

    private void checkWorker(RowcallProperties.WorkerProperties worker) {
        checkCount("worker.concurrency", worker.concurrency());
        checkCount("worker.transactional-concurrency", worker.transactionalConcurrency());
        checkAtLeast("worker.poll-interval", worker.pollInterval(), Duration.ofMillis(10));
        checkAtLeast("worker.lease", worker.lease(), Duration.ofSeconds(1));
    }

    private void checkContext(RowcallProperties.Context context) {
        require(
                context.mdc().size() <= MOST_MDC_KEYS,
                "context.mdc has more than " + MOST_MDC_KEYS + " keys; name fewer");
        for (String key : context.mdc()) {
            String problem = "context.mdc has " + ValidationException.quote(key);
            require(
                    MDC_KEY.matcher(key).matches(),
                    problem
                            + "; name each key in full, in up to 100 letters, digits, dots, dashes and underscores, with commas between keys");
            require(
                    !CREDENTIAL.matcher(key.replaceAll("[._-]", "")).find(),
                    problem + ", which looks like a credential. Anyone who can read jobs can read their headers;"
                            + " carry the user's id instead");
            require(
                    !Set.of("jobId", "jobQueue", "jobAttempt").contains(key),
                    problem + ", which Rowcall sets itself for each handler; remove it");
        }
    }

    private void checkQueues(QueueProperties defaults, Map<String, QueueProperties> queues) {
        defaults.check("", problemsUnder("defaults"));
        queues.forEach((name, queue) -> {
            require(QueueNames.isValid(name), "queues[" + name + "] is not a valid queue name; " + QueueNames.RULE);
            queue.check(name, problemsUnder(name.contains(".") ? "queues[" + name + ']' : "queues." + name));
        });
        require(
                defaults.topics() == null && defaults.events() == null && defaults.deadLetterQueue() == null,
                "defaults cannot have topics, events or a dead-letter-queue, because they would apply to every queue; set them under rowcall.queues.<name>");
        defaults.whyHoldIsVoid().ifPresent(problem -> refuse("defaults.on-group-failure " + problem));
    }

    private void checkSchedule(String name, ScheduleProperties schedule) {
        String path = name.contains(".") ? "schedules[" + name + ']' : "schedules." + name;
        require(QueueNames.isValid(name), path + " is not a valid name; " + QueueNames.RULE);
        if (schedule.switchedOff()) {
            return;
        }
        schedule.check(problemsUnder(path));
        try {
            JsonMapper.shared().readTree(schedule.payload());
        } catch (JacksonException e) {
            String where = e.getLocation() == null
                    ? ""
                    : " near column " + e.getLocation().getColumnNr();
            refuse(path + ".payload is not JSON" + where
                    + "; write it as a text, such as '{\"kind\": \"daily\"}' or '\"daily\"'");
        }
    }

    private void checkHttp(RowcallProperties.Http http) {
        checkCount("http.max-waiting", http.maxWaiting());
        DataSize inFlight = http.maxInFlight();
        if (inFlight != null && inFlight.toMegabytes() < 1) {
            refuse("http.max-in-flight is " + inFlight + "; it must be at least 1MB");
        }
        Map<String, String> nameBySecret = new HashMap<>();
        http.keys().forEach((name, key) -> checkKey(name, key, nameBySecret.putIfAbsent(key.secret(), name)));
        http.roles().byScope().forEach((scope, role) -> {
            String path = "http.roles." + scope.name().toLowerCase(Locale.ROOT);
            require(!role.contains(","), path + " is '" + role + "'; name one role");
        });
    }

    private void checkKey(String name, ApiKey key, @Nullable String duplicate) {
        String path = "http.keys." + name;
        if (SECRET.matcher(key.secret()).matches()) {
            require(
                    duplicate == null,
                    path + ".secret is also that of the key " + duplicate + "; give each key its own");
            require(
                    key.secret().length() >= SHORTEST_SECRET,
                    path
                            + ".secret has fewer than 16 characters, so it could be guessed; make one with 'openssl rand -hex 16'");
        } else {
            refuse(
                    path
                            + ".secret is missing, holds a ${placeholder} that is not set, or is not printable ASCII; give it a long random text");
        }
        require(!key.scopes().isEmpty(), path + ".scopes names none; choose from produce, consume, read and admin");
        for (String pattern : key.queues()) {
            require(
                    QUEUE_PATTERN.matcher(pattern).matches(),
                    path + ".queues has '" + pattern + "'; a pattern is a queue name in which * stands for anything");
        }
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

    private void checkAtLeast(String path, Duration value, Duration minimum) {
        require(
                value.compareTo(minimum) >= 0,
                path + " is " + Durations.format(value) + "; it must be at least " + Durations.format(minimum));
    }

    private BiConsumer<String, String> problemsUnder(String path) {
        return (setting, problem) -> refuse(path + '.' + DataObjectPropertyName.toDashedForm(setting) + ' ' + problem);
    }

    private void require(boolean condition, String problem) {
        if (!condition) {
            refuse(problem);
        }
    }

    private void refuse(String problem) {
        problems.add("rowcall." + problem + '.');
    }
}
