package dev.rowcall.internal.http;

import dev.rowcall.internal.settings.ApiKey;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** The configured keys. With none anyone is let in, which only the service allows, and only on loopback. */
final class Keys {
    private static final String BEARER = "Bearer ";

    private final List<Known> keys;

    Keys(Map<String, ApiKey> keys) {
        this.keys = keys.entrySet().stream()
                .map(key -> new Known(
                        digest(key.getValue().secret()),
                        new Caller(
                                key.getKey(),
                                key.getValue().scopes(),
                                key.getValue().queues())))
                .toList();
    }

    /** Whoever shows this Authorization header. */
    Caller caller(@Nullable String authorization) {
        if (keys.isEmpty()) {
            return Caller.ANYONE;
        }
        if (authorization == null || !authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            throw new Refusal(
                    HttpStatus.UNAUTHORIZED, "Send the header 'Authorization: Bearer <secret>' with a key's secret.");
        }
        // Digests of one length, and every key tried, so that the time taken says nothing about any secret.
        byte[] shown = digest(authorization.substring(BEARER.length()).strip());
        List<Known> matching = keys.stream()
                .filter(key -> MessageDigest.isEqual(key.digest(), shown))
                .toList();
        if (matching.isEmpty()) {
            throw new Refusal(
                    HttpStatus.UNAUTHORIZED, "The bearer token is not the secret of any key under rowcall.http.keys.");
        }
        return matching.get(0).caller();
    }

    private static byte[] digest(String secret) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(secret.getBytes(StandardCharsets.UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256", e);
        }
    }

    @SuppressWarnings("ArrayRecordComponent")
    private record Known(byte[] digest, Caller caller) {}
}
