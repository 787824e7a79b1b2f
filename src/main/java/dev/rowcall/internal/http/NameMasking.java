package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.RedriveService;
import dev.rowcall.internal.model.QueueLoopException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.http.HttpStatus;

/** Hides the names of the queues and topics that a caller may not see. */
public record NameMasking(Caller caller) {
    /** No queue or topic can have this name. */
    public static final String HIDDEN = "(hidden)";

    private static final Set<String> HEADERS_WITH_NAMES = Set.of(RedriveService.SOURCE_QUEUE, "rowcall-topic");

    /** Matches one step of a loop, as the SQL function {@code refuse_loops} writes it. */
    private static final Pattern LOOP_STEP = Pattern.compile("([\\w.-]+) \\((?:topic ([\\w.-]+)|dead letters)\\)");

    public String name(String name) {
        return caller.sees(name) ? name : HIDDEN;
    }

    public Map<String, String> headers(Map<String, String> headers) {
        if (caller.seesAll()) {
            return headers;
        }
        Map<String, String> shown = new LinkedHashMap<>(headers);
        shown.replaceAll((header, value) -> HEADERS_WITH_NAMES.contains(header) ? name(value) : value);
        return shown;
    }

    /** Refuses a search by header that would reveal whether a guess at a hidden name is right. */
    public Map<String, String> searchable(Map<String, String> headers) {
        if (!headers(headers).equals(headers)) {
            throw new ApiException(
                    HttpStatus.FORBIDDEN,
                    "The key '%s' is not for the queue or topic in that header. Add it to the key's queues, or use another key."
                            .formatted(caller.name()));
        }
        return headers;
    }

    /** Runs a change of settings. If it would create a loop, masks the queues and topics that the error lists. */
    public void change(Runnable change) {
        try {
            change.run();
        } catch (ValidationException e) {
            if (!(e.getCause() instanceof QueueLoopException loop)) {
                throw e;
            }
            String masked = LOOP_STEP
                    .matcher(String.valueOf(loop.getMessage()))
                    .replaceAll(step -> name(step.group(1))
                            + (step.group(2) == null ? " (dead letters)" : " (topic " + name(step.group(2)) + ')'));
            throw new ValidationException(e.field(), masked, false, e);
        }
    }
}
