package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.schedule.ScheduleService;
import jakarta.servlet.http.HttpServletRequest;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.springframework.http.HttpStatus;
import org.springframework.util.PatternMatchUtils;

/** The sender of a request, with the scopes and queues that it may use. */
public record Caller(Kind kind, String name, Set<ApiKey.Scope> scopes, List<String> queuePatterns) {
    static final String ATTRIBUTE = "dev.rowcall.caller";
    public static final Caller ANYONE =
            new Caller(Kind.ANYONE, "anyone", EnumSet.allOf(ApiKey.Scope.class), List.of("*"));

    /** How the caller was authenticated. */
    public enum Kind {
        KEY,
        USER,
        ANYONE
    }

    public static Caller of(String name, ApiKey key) {
        return new Caller(Kind.KEY, name, key.scopes(), key.queues());
    }

    public void require(ApiKey.Scope scope) {
        if (!scopes.contains(scope)) {
            String remedy = kind == Kind.USER
                    ? "The user '%s' lacks the scope '%s'. It takes the role in rowcall.http.roles.%2$s."
                    : "The key '%s' lacks the scope '%s'. Add it to the key's scopes, or use another key.";
            throw new ApiException(
                    HttpStatus.FORBIDDEN, remedy.formatted(name, scope.name().toLowerCase(Locale.ROOT)));
        }
    }

    public void requireQueue(String queue) {
        requireName("queue", queue);
    }

    /** Finds a schedule. One for a queue that the caller does not see counts as missing. */
    public StoredSchedule findSchedule(ScheduleService schedules, String name) {
        return schedules
                .find(name)
                .filter(schedule -> sees(schedule.queue()))
                .orElseThrow(() -> ApiException.noSchedule(name));
    }

    /** A topic's name must match the key's patterns as a queue's would. */
    void requireTopic(String topic) {
        requireName("topic", topic);
    }

    private void requireName(String kind, String requested) {
        if (!sees(QueueNames.require(kind, requested))) {
            throw new ApiException(
                    HttpStatus.FORBIDDEN,
                    "The key '%s' is not for the %s '%s'. Add it to the key's queues, or use another key."
                            .formatted(name, kind, requested));
        }
    }

    /** Returns the name that a job records as its worker when this caller claims it. */
    public String nameAt(HttpServletRequest request) {
        return name + '@' + request.getRemoteAddr();
    }

    public boolean seesAll() {
        return queuePatterns.contains("*");
    }

    public NameMasking masking() {
        return new NameMasking(this);
    }

    public boolean sees(String queue) {
        return queuePatterns.stream().anyMatch(pattern -> PatternMatchUtils.simpleMatch(pattern, queue));
    }
}
