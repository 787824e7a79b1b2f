package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.settings.ApiKey;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;

/** Holds each request to its {@link Route}'s scope and to its key's queues, before its body is read. */
final class Authorization implements HandlerInterceptor {
    private final Keys keys;

    Authorization(Keys keys) {
        this.keys = keys;
    }

    @SuppressWarnings("unchecked")
    static Map<String, String> pathVariables(HttpServletRequest request) {
        return (Map<String, String>) request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        if (!(handler instanceof HandlerMethod method)) {
            // A browser's preflight, for which no exception handler would be asked.
            response.setStatus(HttpServletResponse.SC_FORBIDDEN);
            return false;
        }
        if (!method.hasMethodAnnotation(Route.class)) {
            // Spring's own answer to OPTIONS, for one.
            throw new Refusal(HttpStatus.METHOD_NOT_ALLOWED, "The route does not take this method. See openapi.json.");
        }
        for (ApiKey.Scope scope :
                requireNonNull(method.getMethodAnnotation(Route.class)).scope()) {
            Caller caller = keys.caller(request.getHeader(HttpHeaders.AUTHORIZATION));
            caller.require(scope);
            request.setAttribute(Caller.ATTRIBUTE, caller);
            Optional.ofNullable(pathVariables(request).get("queue")).ifPresent(caller::requireQueue);
        }
        if (request.getRequestURI().contains(";")) {
            // Spring would drop the rest of the segment, and 'a;b' would mean the queue 'a'.
            throw new Refusal(
                    HttpStatus.BAD_REQUEST, "The path holds a semicolon, which no name or id does. Remove it.");
        }
        if (StringUtils.hasLength(request.getQueryString())
                && Arrays.stream(method.getMethodParameters())
                        .noneMatch(parameter -> parameter.hasParameterAnnotation(Query.class))) {
            throw new BadInput(
                    "query",
                    "is " + BadInput.quote(request.getQueryString())
                            + ", and this route takes none. Send any fields in a JSON body.");
        }
        return true;
    }
}
