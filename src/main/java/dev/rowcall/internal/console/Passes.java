package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.Hashes;
import dev.rowcall.internal.settings.ApiKey;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.web.util.WebUtils;

/**
 * The cookie of someone who has signed in with a key. It is a time, signed with the key's secret,
 * so every replica honours it, and changing the secret ends it.
 */
final class Passes {
    static final String COOKIE = "rowcall_pass";
    static final Duration LIFE = Duration.ofHours(12);

    private static final Pattern WRITTEN = Pattern.compile("(\\d{1,12})\\.([\\w-]+)");

    private final Map<String, ApiKey> keys;

    Passes(Map<String, ApiKey> keys) {
        this.keys = keys;
    }

    String issue(String key, Instant now) {
        return write(key, now.plus(LIFE).getEpochSecond());
    }

    /** The clock is the database's, so it is read only for a genuine pass. */
    Optional<Caller> holder(HttpServletRequest request, Supplier<Instant> clock) {
        Cookie cookie = WebUtils.getCookie(request, COOKIE);
        Matcher pass = WRITTEN.matcher(cookie == null ? "" : cookie.getValue());
        if (!pass.matches()) {
            return Optional.empty();
        }
        long until = Long.parseLong(pass.group(1));
        return keys.entrySet().stream()
                .filter(key -> MessageDigest.isEqual(bytes(write(key.getKey(), until)), bytes(pass.group())))
                .filter(key -> clock.get().getEpochSecond() < until)
                .map(key -> Caller.of(key.getKey(), key.getValue()))
                .findAny();
    }

    private String write(String key, long until) {
        byte[] signature =
                Hashes.hmacSha256(bytes(requireNonNull(keys.get(key)).secret()), "console " + until + ' ' + key);
        return until + "." + Base64.getUrlEncoder().withoutPadding().encodeToString(signature);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
