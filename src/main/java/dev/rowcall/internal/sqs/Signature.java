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
 * A request's AWS Signature Version 4. The AWS SDK's signer cannot verify one, because it always signs an extra header
 * that the AWS CLI does not send.
 *
 * @param signedHeaders the names of the signed headers, as the caller listed them
 */
record Signature(
        HttpServletRequest request, String keyName, String day, String region, String signedHeaders, String hex) {

    private static final String ALGORITHM = "AWS4-HMAC-SHA256";

    private static final Pattern AUTHORIZATION_FORMAT = Pattern.compile(
            ALGORITHM
                    + " +Credential=([^/]+)/(\\d{8})/([\\w-]{1,64})/sqs/aws4_request, *SignedHeaders=([^, ]+), *Signature=([0-9a-f]{64})");

    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmssX", Locale.ROOT);

    /** Unless these are signed, a captured signature could be replayed for another server, time or action. */
    private static final List<String> MUST_BE_SIGNED = List.of("host", "x-amz-date", "x-amz-target");

    static Optional<Signature> of(HttpServletRequest request) {
        Matcher parts =
                AUTHORIZATION_FORMAT.matcher(requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), ""));
        return parts.matches()
                ? Optional.of(new Signature(
                        request, parts.group(1), parts.group(2), parts.group(3), parts.group(4), parts.group(5)))
                : Optional.empty();
    }

    @SuppressWarnings("UnusedException")
    Instant time() {
        if (!signedHeaderNames().containsAll(MUST_BE_SIGNED) || !date().startsWith(day)) {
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

    /** Tries both the Host header and the forwarded host, because a proxy may pass the original on in either. */
    boolean isValid(String secret, Origin origin, byte[] body) {
        byte[] key = ("AWS4" + secret).getBytes(StandardCharsets.UTF_8);
        List<String> scope = List.of(day, region, "sqs", "aws4_request");
        for (String part : scope) {
            key = Hashes.hmacSha256(key, part);
        }
        String bodyHash = Hashes.sha256(body);
        // No SQS client sends a query string, but one added in transit must break the signature.
        String query = requireNonNullElse(request.getQueryString(), "");
        for (String host : Stream.of(request.getHeader(HttpHeaders.HOST), origin.host())
                .filter(Objects::nonNull)
                .distinct()
                .toList()) {
            String canonicalRequest = String.join(
                    "\n", request.getMethod(), path(origin), query, canonicalHeaders(host), signedHeaders, bodyHash);
            String stringToSign =
                    String.join("\n", ALGORITHM, date(), String.join("/", scope), Hashes.sha256(canonicalRequest));
            if (MessageDigest.isEqual(
                    Hashes.hmacSha256(key, stringToSign), HexFormat.of().parseHex(hex))) {
                return true;
            }
        }
        return false;
    }

    private String date() {
        return requireNonNullElse(request.getHeader("X-Amz-Date"), "");
    }

    private List<String> signedHeaderNames() {
        return List.of(signedHeaders.split(";", -1));
    }

    /** Returns the path as the caller sent it, URL-encoded a second time as Signature Version 4 requires. */
    private String path(Origin origin) {
        return UriUtils.encode(origin.prefix() + request.getRequestURI(), StandardCharsets.UTF_8)
                .replace("%2F", "/");
    }

    private String canonicalHeaders(String host) {
        return signedHeaderNames().stream()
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
