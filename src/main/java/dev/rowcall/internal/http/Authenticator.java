package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.RowcallProperties;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** Identifies the caller of a request: the holder of a key, or a user whom the application has signed in. */
public final class Authenticator {
    private static final String BEARER = "Bearer ";

    private final boolean admitsAnyone;
    private final List<HashedKey> keys;
    private final Map<ApiKey.Scope, String> roles;

    public Authenticator(RowcallProperties.Http http) {
        this.keys = http.keys().entrySet().stream()
                .map(key -> new HashedKey(digest(key.getValue().secret()), Caller.of(key.getKey(), key.getValue())))
                .toList();
        this.admitsAnyone = http.admitsAnyone();
        this.roles = http.roles().byScope();
    }

    /**
     * A key takes precedence over a user, so that it has only its own rights in a browser that is also signed in.
     *
     * @throws BadCredentialsException if the request's only credential is a wrong secret
     */
    public Optional<Caller> find(HttpServletRequest request) {
        if (admitsAnyone) {
            return Optional.of(Caller.ANYONE);
        }
        Optional<String> token = bearerToken(request);
        Optional<Caller> caller = token.flatMap(this::withSecret).or(() -> user(request));
        if (caller.isEmpty() && token.isPresent()) {
            throw new BadCredentialsException(new ApiException(
                    HttpStatus.UNAUTHORIZED, "The bearer token is not the secret of any key under rowcall.http.keys."));
        }
        return caller;
    }

    public Caller require(HttpServletRequest request) {
        return find(request)
                .orElseThrow(() -> new ApiException(
                        HttpStatus.UNAUTHORIZED,
                        "Send the header 'Authorization: Bearer <secret>' with a key's secret."));
    }

    public Optional<Caller> withSecret(String secret) {
        // Compares digests of equal length, and tries every key, so that the time taken reveals nothing about a secret.
        byte[] presented = digest(secret.strip());
        List<HashedKey> matching = keys.stream()
                .filter(key -> MessageDigest.isEqual(key.digest(), presented))
                .toList();
        return matching.stream().map(HashedKey::caller).findFirst();
    }

    private Optional<Caller> user(HttpServletRequest request) {
        Principal user = roles.isEmpty() ? null : request.getUserPrincipal();
        if (user == null) {
            return Optional.empty();
        }
        Set<ApiKey.Scope> scopes = roles.keySet().stream()
                .filter(scope -> request.isUserInRole(roles.get(scope)))
                .collect(Collectors.toSet());
        return scopes.isEmpty()
                ? Optional.empty()
                : Optional.of(new Caller(Caller.Kind.USER, user.getName(), scopes, List.of("*")));
    }

    private static Optional<String> bearerToken(HttpServletRequest request) {
        return Optional.ofNullable(request.getHeader(HttpHeaders.AUTHORIZATION))
                .filter(header -> header.regionMatches(true, 0, BEARER, 0, BEARER.length()))
                .map(header -> header.substring(BEARER.length()));
    }

    private static byte[] digest(String secret) {
        return Hashes.digest(secret.getBytes(StandardCharsets.UTF_8));
    }

    @SuppressWarnings("ArrayRecordComponent")
    private record HashedKey(byte[] digest, Caller caller) {}
}
