package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.ValidationException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Arrays;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;

/** Checks each request against its {@link RequiresScope} and its key's queues, before the body is read. */
final class Authorization implements HandlerInterceptor {
    private final Authenticator authenticator;

    Authorization(Authenticator authenticator) {
        this.authenticator = authenticator;
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        if (!(handler instanceof HandlerMethod method)) {
            // This is a browser's preflight request. Spring would not pass an exception from it to our handlers.
            response.setStatus(HttpServletResponse.SC_FORBIDDEN);
            return false;
        }
        if (!method.hasMethodAnnotation(RequiresScope.class)) {
            // A handler with no annotation admits nobody. Spring's built-in handler for OPTIONS is an example.
            throw new ApiException(
                    HttpStatus.METHOD_NOT_ALLOWED, "The route does not take this method. See openapi.json.");
        }
        for (ApiKey.Scope scope :
                requireNonNull(method.getMethodAnnotation(RequiresScope.class)).value()) {
            Caller caller = authenticator.require(request);
            if (caller.kind() == Caller.Kind.USER) {
                SameOrigin.require(request);
            }
            caller.require(scope);
            request.setAttribute(Caller.ATTRIBUTE, caller);
            Optional.ofNullable(PrivateServlet.pathVariables(request).get("queue"))
                    .ifPresent(caller::requireQueue);
        }
        PrivateServlet.refuseSemicolon(request);
        if (StringUtils.hasLength(request.getQueryString())
                && Arrays.stream(method.getMethodParameters())
                        .noneMatch(parameter -> parameter.hasParameterAnnotation(Arguments.Query.class))) {
            throw new ValidationException(
                    "query",
                    "is " + ValidationException.quote(request.getQueryString())
                            + ", and this route takes none. Send any fields in a JSON body.");
        }
        return true;
    }
}
