package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ValidationException;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/**
 * Logs who did what, through any protocol adapter. A description must never hold a payload, a header's value or a
 * secret.
 */
public record AuditLog(Caller caller, HttpServletRequest request) {
    static final Logger LOG = LoggerFactory.getLogger("dev.rowcall.audit");

    /** Runs and logs an action that returns a sentence about its outcome. */
    public String of(String description, Supplier<String> action) {
        return of(description, action, Function.identity());
    }

    /** Runs and logs an action that has no outcome to report. */
    public void run(String description, Runnable action) {
        of(description, () -> {
            action.run();
            return "done";
        });
    }

    public <T> T of(String description, Supplier<T> action, Function<T, String> outcome) {
        String who = switch (caller.kind()) {
                    case KEY -> "The key " + ValidationException.quote(caller.name());
                    case USER -> "The user " + ValidationException.quote(caller.name());
                    case ANYONE -> "Someone";
                }
                + " at " + address(request);
        try {
            T result = action.get();
            LOG.info("{} asked to {}: {}", who, description, outcome.apply(result));
            return result;
        } catch (DataAccessException | TransactionException e) {
            LOG.warn("{} asked to {}: the database failed, and some or all of it may be done", who, description);
            throw e;
        }
    }

    /** Describes a change of a queue's settings, on one line. */
    public static String change(String queue, Map<String, ?> set, Set<String> cleared) {
        return "set %s and clear %s on %s"
                .formatted(
                        new TreeMap<>(set).toString().replaceAll("[\\s\\p{Cc}]+", " "), new TreeSet<>(cleared), queue);
    }

    /**
     * Returns the client's address, made safe to log. Behind a proxy it comes from a header, which can hold anything.
     */
    static String address(HttpServletRequest request) {
        String quoted = ValidationException.quote(request.getRemoteAddr());
        return quoted.substring(1, quoted.length() - 1);
    }
}
