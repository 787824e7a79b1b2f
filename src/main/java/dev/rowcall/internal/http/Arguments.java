package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ValidationException;
import jakarta.servlet.http.HttpServletRequest;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.json.JsonFactory;

/** Resolves a controller method's {@link Caller}, {@link AuditLog}, {@link JobId}, {@link Query} and {@link Body}. */
final class Arguments implements HandlerMethodArgumentResolver {
    static final long MAX_BODY_BYTES = DataSize.ofMegabytes(32).toBytes();

    /** Leaves room for a header or an error message, however low rowcall.max-payload is set. */
    private static final int MIN_STRING_LIMIT = 128 << 10;

    private final JsonFactory json;

    Arguments(DataSize maxPayload) {
        json = JsonFactory.builder()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxDocumentLength(MAX_BODY_BYTES)
                        .maxStringLength((int) Math.max(maxPayload.toBytes(), MIN_STRING_LIMIT))
                        .build())
                .build();
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == Caller.class
                || parameter.getParameterType() == AuditLog.class
                || parameter.getParameterType() == JobId.class
                || parameter.hasParameterAnnotation(Query.class)
                || parameter.hasParameterAnnotation(Body.class);
    }

    @Override
    public Object resolveArgument(
            MethodParameter parameter,
            @Nullable ModelAndViewContainer container,
            NativeWebRequest webRequest,
            @Nullable WebDataBinderFactory binders)
            throws IOException {
        HttpServletRequest request = requireNonNull(webRequest.getNativeRequest(HttpServletRequest.class));
        Class<?> type = parameter.getParameterType();
        if (type == Caller.class) {
            return request.getAttribute(Caller.ATTRIBUTE);
        }
        if (type == AuditLog.class) {
            return new AuditLog((Caller) request.getAttribute(Caller.ATTRIBUTE), request);
        }
        if (type == JobId.class) {
            return JobId.parse(
                    String.valueOf(PrivateServlet.pathVariables(request).get("id")));
        }
        if (parameter.hasParameterAnnotation(Query.class)) {
            return RequestRecords.fromQuery(request.getQueryString(), type);
        }
        try {
            return RequestRecords.fromBody(
                    new BodyParser(
                            json, parser(request), RequestBytes.of(request).share()),
                    type);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        } catch (JacksonIOException e) {
            throw new ValidationException("body", "is not text in its charset. Send it in UTF-8.", false, e);
        }
    }

    /** Parses the body as JSON whatever its content type, because {@code curl -d} labels every body as a form. */
    private JsonParser parser(HttpServletRequest request) throws IOException {
        if (request.getContentLengthLong() > MAX_BODY_BYTES) {
            throw new ValidationException("body", "is larger than 32 MB. Send less at a time.", true, null);
        }
        Charset charset = declaredCharset(request.getHeader(HttpHeaders.CONTENT_TYPE));
        InputStream bytes = new UncheckedStream(RequestBytes.of(request).body());
        return charset == null || charset.equals(StandardCharsets.UTF_8)
                ? json.createParser(ObjectReadContext.empty(), bytes)
                : json.createParser(ObjectReadContext.empty(), new InputStreamReader(bytes, charset.newDecoder()));
    }

    private static @Nullable Charset declaredCharset(@Nullable String contentType) {
        try {
            return StringUtils.hasText(contentType)
                    ? MediaType.parseMediaType(contentType).getCharset()
                    : null;
        } catch (InvalidMediaTypeException e) {
            throw new ValidationException(
                    "Content-Type",
                    "is " + ValidationException.quote(contentType) + ", which cannot be read. Send application/json.",
                    false,
                    e);
        }
    }

    /**
     * Rethrows a failed connection unchecked. Jackson would otherwise report it in the same way as bytes that are not
     * valid text, and the client would get a 400 in place of a 503.
     */
    private static final class UncheckedStream extends FilterInputStream {
        UncheckedStream(InputStream body) {
            super(body);
        }

        @Override
        public int read(byte[] into, int offset, int length) {
            try {
                return super.read(into, offset, length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Marks a record that is read from the request's JSON body. */
    @Target(ElementType.PARAMETER)
    @Retention(RetentionPolicy.RUNTIME)
    @interface Body {}

    /** Marks a record that is read from the query string. */
    @Target(ElementType.PARAMETER)
    @Retention(RetentionPolicy.RUNTIME)
    @interface Query {}

    /** The body of a route that takes no fields. The body is still read, so that any field in it is refused. */
    record NoFields() {}
}
