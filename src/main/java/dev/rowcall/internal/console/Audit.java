package dev.rowcall.internal.console;

import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.queue.BadInput;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** Logs who has done what. No description may hold a payload, a header's value or a secret. */
final class Audit {
    private static final Logger LOG = LoggerFactory.getLogger("dev.rowcall.audit");

    private Audit() {}

    /** Takes an action that answers with a sentence on how it went. */
    static String of(Visit visit, String description, Supplier<String> action) {
        return of(visit, description, action, Function.identity());
    }

    static <T> T of(Visit visit, String description, Supplier<T> action, Function<T, String> outcome) {
        Caller caller = visit.caller();
        String who = switch (caller.kind()) {
                    case KEY -> "The key " + BadInput.quote(caller.name());
                    case USER -> "The user " + BadInput.quote(caller.name());
                    case ANYONE -> "Someone";
                }
                + " at " + visit.request().getRemoteAddr();
        try {
            T result = action.get();
            LOG.info("{} asked to {}: {}", who, description, outcome.apply(result));
            return result;
        } catch (DataAccessException | TransactionException e) {
            LOG.warn("{} asked to {}: the database failed, and some or all of it may be done", who, description);
            throw e;
        }
    }
}
