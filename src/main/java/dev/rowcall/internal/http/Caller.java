package dev.rowcall.internal.http;

import dev.rowcall.internal.queue.InputRules;
import dev.rowcall.internal.settings.ApiKey;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.springframework.http.HttpStatus;
import org.springframework.util.PatternMatchUtils;

/** Who makes a request, and what they may touch. */
record Caller(String name, Set<ApiKey.Scope> scopes, List<String> queuePatterns) {

    static final String ATTRIBUTE = "dev.rowcall.caller";
    static final Caller ANYONE = new Caller("anyone", EnumSet.allOf(ApiKey.Scope.class), List.of("*"));

    void require(ApiKey.Scope scope) {
        if (!scopes.contains(scope)) {
            throw new Refusal(
                    HttpStatus.FORBIDDEN,
                    "The key '%s' lacks the scope '%s'. Add it to the key's scopes, or use another key."
                            .formatted(name, scope.name().toLowerCase(Locale.ROOT)));
        }
    }

    void requireQueue(String queue) {
        requireName("queue", queue);
    }

    /** A topic's name must match the key's patterns as a queue's would. */
    void requireTopic(String topic) {
        requireName("topic", topic);
    }

    private void requireName(String kind, String asked) {
        if (!sees(InputRules.name(kind, asked))) {
            throw new Refusal(
                    HttpStatus.FORBIDDEN,
                    "The key '%s' is not for the %s '%s'. Add it to the key's queues, or use another key."
                            .formatted(name, kind, asked));
        }
    }

    boolean sees(String queue) {
        return queuePatterns.stream().anyMatch(pattern -> PatternMatchUtils.simpleMatch(pattern, queue));
    }
}
