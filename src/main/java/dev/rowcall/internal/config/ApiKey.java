package dev.rowcall.internal.config;

import java.util.List;
import java.util.Set;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A key to the HTTP API.
 *
 * @param secret The bearer token that callers send. At least 16 characters.
 * @param scopes What the key may do.
 * @param queues Patterns of the queues that the key may use, such as billing.*. Default all.
 */
public record ApiKey(
        @DefaultValue("") String secret,
        @DefaultValue Set<Scope> scopes,
        @DefaultValue("*") List<String> queues) {

    /** What a key may do. No scope includes another. */
    public enum Scope {
        PRODUCE,
        CONSUME,
        READ,
        ADMIN
    }

    public ApiKey {
        // A secret that was saved from an editor or with echo ends in a newline, which no header can carry.
        secret = secret.strip();
    }

    @Override
    public String toString() {
        return "ApiKey[scopes=" + scopes + ", queues=" + queues + "]";
    }
}
