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
 * The cookie of someone who has signed in with a key. It names a session, and is signed with both the key's secret and a
 * random key that the database keeps. So every replica honours it, changing the secret ends it, and it tells its holder
 * nothing about the secret.
 */
final class SessionCookies {
    static final String COOKIE = "rowcall_pass";
    static final Duration LIFE = Duration.ofHours(12);

    private static final Pattern WRITTEN =
            Pattern.compile("(\\d{1,11})\\.(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})\\.[\\w-]+");

    private final Map<String, ApiKey> keys;
    private final ConsoleSessions sessions;

    SessionCookies(RowcallProperties.Http http, ConsoleSessions sessions) {
        this.keys = http.keys();
        this.sessions = sessions;
    }

    String issue(String key, Instant now) {
        return write(key, new ConsoleSessions.Session(UUID.randomUUID(), now.plus(LIFE)));
    }

    /** Empty unless the request has a genuine pass whose session is open. */
    Optional<Pass> of(HttpServletRequest request) {
        Cookie cookie = WebUtils.getCookie(request, COOKIE);
        Matcher pass = WRITTEN.matcher(cookie == null ? "" : cookie.getValue());
        if (!pass.matches()) {
            return Optional.empty();
        }
        ConsoleSessions.Session session = new ConsoleSessions.Session(
                UUID.fromString(pass.group(2)), Instant.ofEpochSecond(Long.parseLong(pass.group(1))));
        return keys.entrySet().stream()
                .filter(key -> MessageDigest.isEqual(bytes(write(key.getKey(), session)), bytes(pass.group())))
                .findAny()
                .filter(key -> sessions.isOpen(session))
                .map(key -> new Pass(Caller.of(key.getKey(), key.getValue()), session));
    }

    void end(Pass pass) {
        sessions.end(pass.session());
    }

    private String write(String key, ConsoleSessions.Session session) {
        String named = session.expiresAt().getEpochSecond() + "." + session.id();
        byte[] signature = Hashes.hmacSha256(
                bytes(sessions.signingKey()),
                String.join("\n", named, key, requireNonNull(keys.get(key)).secret()));
        return named + '.' + Base64.getUrlEncoder().withoutPadding().encodeToString(signature);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    record Pass(Caller holder, ConsoleSessions.Session session) {}
}
