package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.Hashes;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.web.util.UriUtils;

/**
 * A request's Signature Version 4. The AWS SDK's signer cannot check one: it always signs a header of its own, which the
 * AWS CLI does not send.
 *
 * @param headers the names of those that are signed, as the caller listed them
 */
record Signature(HttpServletRequest request, String keyName, String day, String region, String headers, String hex) {

    private static final String ALGORITHM = "AWS4-HMAC-SHA256";

    private static final Pattern WRITTEN = Pattern.compile(
            ALGORITHM
                    + " +Credential=([^/]+)/(\\d{8})/([\\w-]{1,64})/sqs/aws4_request, *SignedHeaders=([^, ]+), *Signature=([0-9a-f]{64})");

    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmssX", Locale.ROOT);

    /** Without these, a captured signature would be good for another server, another time or another action. */
    private static final List<String> MUST_BE_SIGNED = List.of("host", "x-amz-date", "x-amz-target");

    static Optional<Signature> of(HttpServletRequest request) {
        Matcher parts = WRITTEN.matcher(requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), ""));
        return parts.matches()
                ? Optional.of(new Signature(
                        request, parts.group(1), parts.group(2), parts.group(3), parts.group(4), parts.group(5)))
                : Optional.empty();
    }

    @SuppressWarnings("UnusedException")
    Instant time() {
        if (!names().containsAll(MUST_BE_SIGNED) || !date().startsWith(day)) {
            throw SqsError.INCOMPLETE_SIGNATURE.because(
                    "Sign the headers " + MUST_BE_SIGNED + ", with a credential for the day of X-Amz-Date.");
        }
        try {
            return TIME.parse(date(), Instant::from);
        } catch (DateTimeException e) {
            throw SqsError.INCOMPLETE_SIGNATURE.because(
                    "X-Amz-Date is " + ValidationException.quote(date()) + "; write it as 20300131T090000Z.");
        }
    }

    /** A proxy may pass the Host header on, or put it into a forwarding header. */
    boolean holds(String secret, Origin origin, byte[] body) {
        byte[] key = ("AWS4" + secret).getBytes(StandardCharsets.UTF_8);
        List<String> scope = List.of(day, region, "sqs", "aws4_request");
        for (String part : scope) {
            key = Hashes.hmacSha256(key, part);
        }
        String bodyHash = Hashes.sha256(body);
        for (String host : Stream.of(request.getHeader(HttpHeaders.HOST), origin.host())
                .filter(Objects::nonNull)
                .distinct()
                .toList()) {
            String canonical = String.join(
                    "\n", request.getMethod(), path(origin), query(), canonicalHeaders(host), headers, bodyHash);
            String signed = String.join("\n", ALGORITHM, date(), String.join("/", scope), Hashes.sha256(canonical));
            if (MessageDigest.isEqual(
                    Hashes.hmacSha256(key, signed), HexFormat.of().parseHex(hex))) {
                return true;
            }
        }
        return false;
    }

    private String date() {
        return requireNonNullElse(request.getHeader("X-Amz-Date"), "");
    }

    private List<String> names() {
        return List.of(headers.split(";", -1));
    }

    /** As it was sent, and encoded once more. */
    private String path(Origin origin) {
        return UriUtils.encode(origin.prefix() + request.getRequestURI(), StandardCharsets.UTF_8)
                .replace("%2F", "/");
    }

    /** No client of this protocol sends one, but one that was added on the way must not pass. */
    private String query() {
        return requireNonNullElse(request.getQueryString(), "");
    }

    private String canonicalHeaders(String host) {
        return names().stream()
                .map(name -> name
                        + ':'
                        + (name.equals("host")
                                ? host
                                : String.join(",", Collections.list(request.getHeaders(name)))
                                        .strip()
                                        .replaceAll(" +", " "))
                        + '\n')
                .collect(Collectors.joining());
    }
}
