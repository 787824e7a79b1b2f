package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.Authenticator;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.PrivateServlet;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.SameOrigin;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.runtime.Installation;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.support.RequestDataValueProcessor;

/** Holds each request to its page's {@link RequiresScope} and to its caller's queues, and gives the page its {@link PageContext}. */
final class ConsoleAuthInterceptor implements HandlerInterceptor, HandlerMethodArgumentResolver {
    private static final String VISIT = "dev.rowcall.visit";

    /** Below what Jetty takes by default, so that the refusal is ours on every server. */
    private static final int LARGEST_FORM = 190_000;

    private final Authenticator callers;
    private final SessionCookies passes;
    private final Supplier<Instant> clock;
    private final Supplier<@Nullable RequestDataValueProcessor> hostForms;

    ConsoleAuthInterceptor(
            Authenticator callers, SessionCookies passes, Installation installation, ApplicationBeans application) {
        this.callers = callers;
        this.passes = passes;
        this.clock = installation::exactNow;
        // It adds the application's CSRF token to a form, if the application has one.
        this.hostForms = application.factory().getBeanProvider(RequestDataValueProcessor.class)::getIfUnique;
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        if (!(handler instanceof HandlerMethod method) || !method.hasMethodAnnotation(RequiresScope.class)) {
            // A browser's preflight, or Spring's own answer to OPTIONS.
            response.setStatus(HttpServletResponse.SC_METHOD_NOT_ALLOWED);
            return false;
        }
        SameOrigin.require(request);
        PrivateServlet.refuseSemicolon(request);
        if (request.getContentLengthLong() > LARGEST_FORM) {
            throw new ApiException(
                    HttpStatus.CONTENT_TOO_LARGE,
                    "The form is larger than 190 KB. Go back, or send so large a job through the HTTP API.");
        }
        request.setCharacterEncoding(StandardCharsets.UTF_8.name());
        PageContext visit = visit(request);
        visit.readForm();
        ApiKey.Scope[] needs =
                requireNonNull(method.getMethodAnnotation(RequiresScope.class)).value();
        if (needs.length > 0) {
            Caller caller = passes.of(request)
                    .map(SessionCookies.Pass::holder)
                    .or(() -> callers.find(request))
                    .orElseThrow(() -> new ApiException(HttpStatus.UNAUTHORIZED, null));
            visit.admit(caller);
            caller.require(ApiKey.Scope.READ);
            Arrays.stream(needs).forEach(caller::require);
            Optional.ofNullable(PrivateServlet.pathVariables(request).get("queue"))
                    .ifPresent(caller::requireQueue);
        }
        return true;
    }

    PageContext visit(HttpServletRequest request) {
        if (request.getAttribute(VISIT) == null) {
            request.setAttribute(VISIT, new PageContext(request, clock, hostForms.get()));
        }
        return (PageContext) request.getAttribute(VISIT);
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == PageContext.class;
    }

    @Override
    public PageContext resolveArgument(
            MethodParameter parameter,
            @Nullable ModelAndViewContainer container,
            NativeWebRequest call,
            @Nullable WebDataBinderFactory binders) {
        return visit(requireNonNull(call.getNativeRequest(HttpServletRequest.class)));
    }
}
