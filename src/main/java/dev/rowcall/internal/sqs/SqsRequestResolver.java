package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.http.BadCredentialsException;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.RequestBytes;
import dev.rowcall.internal.runtime.Installation;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpHeaders;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;

/** Authenticates a request and makes its {@link SqsRequest}. It checks the key and date before reading the body. */
final class SqsRequestResolver implements HandlerMethodArgumentResolver {

    /** Leaves room for a 1 MiB message in which every byte is written as a six-character JSON escape. */
    private static final int MAX_BODY_BYTES = 7 << 20;

    private static final Duration MAX_CLOCK_SKEW = Duration.ofMinutes(15);

    private final Map<String, ApiKey> keys;
    private final boolean admitsAnyone;
    private final Installation installation;

    SqsRequestResolver(RowcallProperties.Http http, Installation installation) {
        this.keys = http.keys();
        this.admitsAnyone = http.admitsAnyone();
        this.installation = installation;
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == SqsRequest.class;
    }

    @Override
    public SqsRequest resolveArgument(
            MethodParameter parameter,
            @Nullable ModelAndViewContainer container,
            NativeWebRequest webRequest,
            @Nullable WebDataBinderFactory binders)
            throws IOException {
        HttpServletRequest request = requireNonNull(webRequest.getNativeRequest(HttpServletRequest.class));
        Optional<Signature> given = Signature.of(request);
        Origin origin = Origin.of(request);
        String endpoint = origin.url()
                + request.getContextPath()
                + (RootFilter.isAtRoot(request) ? "" : request.getServletPath());
        if (admitsAnyone) {
            return new SqsRequest(
                    request,
                    body(request),
                    Caller.ANYONE,
                    given.map(Signature::region).orElse("us-east-1"),
                    endpoint);
        }
        Signature signature = given.orElseThrow(
                () -> (request.getHeader(HttpHeaders.AUTHORIZATION) == null
                                ? SqsError.NO_SIGNATURE
                                : SqsError.INCOMPLETE_SIGNATURE)
                        .because(
                                "Sign the request with Signature Version 4, for the service sqs, in the Authorization header."));
        ApiKey key = keys.get(signature.keyName());
        if (key == null) {
            throw new BadCredentialsException(SqsError.UNKNOWN_KEY.because(
                    "The access key id is not the name of any key under rowcall.http.keys."));
        }
        checkDate(signature.time());
        byte[] body = body(request);
        if (!signature.isValid(key.secret(), origin, body)) {
            throw new BadCredentialsException(
                    SqsError.WRONG_SIGNATURE.because(
                            "The signature does not match. Use the key's secret as the secret access key, and have any proxy pass on the host, the path and the body."));
        }
        return new SqsRequest(request, body, Caller.of(signature.keyName(), key), signature.region(), endpoint);
    }

    private void checkDate(Instant signedAt) {
        Instant now = installation.now();
        if (Duration.between(signedAt, now).abs().compareTo(MAX_CLOCK_SKEW) > 0) {
            // The SDKs correct their clocks from the response's Date header.
            throw SqsError.WRONG_SIGNATURE
                    .because("Signature %s: it is of %s, more than 15 minutes from %s. Set the caller's clock."
                            .formatted(
                                    signedAt.isBefore(now) ? "expired" : "not yet current",
                                    signedAt,
                                    now.truncatedTo(ChronoUnit.SECONDS)))
                    .withServerTime(now);
        }
    }

    private static byte[] body(HttpServletRequest request) throws IOException {
        byte[] body = RequestBytes.of(request).body().readNBytes(MAX_BODY_BYTES + 1);
        if (body.length > MAX_BODY_BYTES) {
            throw SqsError.INVALID_PARAMETER.because(
                    "The request is larger than 7 MB. A message, or a batch of them, has 1 MiB at most.");
        }
        return body;
    }
}
