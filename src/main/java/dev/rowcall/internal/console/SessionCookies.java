package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.Hashes;
import dev.rowcall.internal.runtime.ConsoleSessions;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.web.util.WebUtils;

/**
 * Issues and verifies the session cookie of a user who signed in with an API key. The cookie is signed with both the
 * key's secret and a random key stored in the database. So every replica accepts it, changing the secret invalidates
 * it, and it reveals nothing about the secret.
 */
final class SessionCookies {
    static final String COOKIE = "rowcall_pass";
    static final Duration LIFETIME = Duration.ofHours(12);

    private static final Pattern FORMAT =
            Pattern.compile("(\\d{1,11})\\.(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})\\.[\\w-]+");

    private final Map<String, ApiKey> keys;
    private final ConsoleSessions sessions;

    SessionCookies(RowcallProperties.Http http, ConsoleSessions sessions) {
        this.keys = http.keys();
        this.sessions = sessions;
    }

    String issue(String key, Instant now) {
        return sign(key, new ConsoleSessions.Session(UUID.randomUUID(), now.plus(LIFETIME)));
    }

    /** Returns empty unless the request has a correctly signed cookie whose session is still open. */
    Optional<SignedIn> of(HttpServletRequest request) {
        Cookie cookie = WebUtils.getCookie(request, COOKIE);
        Matcher parts = FORMAT.matcher(cookie == null ? "" : cookie.getValue());
        if (!parts.matches()) {
            return Optional.empty();
        }
        ConsoleSessions.Session session = new ConsoleSessions.Session(
                UUID.fromString(parts.group(2)), Instant.ofEpochSecond(Long.parseLong(parts.group(1))));
        return keys.entrySet().stream()
                .filter(key -> MessageDigest.isEqual(bytes(sign(key.getKey(), session)), bytes(parts.group())))
                .findAny()
                .filter(key -> sessions.isOpen(session))
                .map(key -> new SignedIn(Caller.of(key.getKey(), key.getValue()), session));
    }

    void end(SignedIn signedIn) {
        sessions.end(signedIn.session());
    }

    private String sign(String key, ConsoleSessions.Session session) {
        String sessionText = session.expiresAt().getEpochSecond() + "." + session.id();
        byte[] signature = Hashes.hmacSha256(
                bytes(sessions.signingKey()),
                String.join(
                        "\n", sessionText, key, requireNonNull(keys.get(key)).secret()));
        return sessionText + '.' + Base64.getUrlEncoder().withoutPadding().encodeToString(signature);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    record SignedIn(Caller caller, ConsoleSessions.Session session) {}
}
