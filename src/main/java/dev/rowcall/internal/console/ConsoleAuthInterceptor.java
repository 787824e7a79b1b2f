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

/**
 * Checks a request against its page's {@link RequiresScope} and the caller's queues, and supplies the {@link
 * PageContext}.
 */
final class ConsoleAuthInterceptor implements HandlerInterceptor, HandlerMethodArgumentResolver {
    private static final String CONTEXT_ATTRIBUTE = PageContext.class.getName();

    /** Below Jetty's default limit, so that users see Rowcall's error on every server. */
    private static final int MAX_FORM_BYTES = 190_000;

    private final Authenticator authenticator;
    private final SessionCookies cookies;
    private final Installation installation;
    private final Supplier<@Nullable RequestDataValueProcessor> formProcessor;

    ConsoleAuthInterceptor(
            Authenticator authenticator,
            SessionCookies cookies,
            Installation installation,
            ApplicationBeans application) {
        this.authenticator = authenticator;
        this.cookies = cookies;
        this.installation = installation;
        // The processor adds the application's CSRF token to a form, if the application uses one.
        this.formProcessor = application.factory().getBeanProvider(RequestDataValueProcessor.class)::getIfUnique;
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        if (!(handler instanceof HandlerMethod method) || !method.hasMethodAnnotation(RequiresScope.class)) {
            // This is a CORS preflight, or Spring's built-in handler for OPTIONS.
            response.setStatus(HttpServletResponse.SC_METHOD_NOT_ALLOWED);
            return false;
        }
        SameOrigin.require(request);
        PrivateServlet.refuseSemicolon(request);
        if (request.getContentLengthLong() > MAX_FORM_BYTES) {
            throw new ApiException(
                    HttpStatus.CONTENT_TOO_LARGE,
                    "The form is larger than 190 KB. Go back, or send so large a job through the HTTP API.");
        }
        request.setCharacterEncoding(StandardCharsets.UTF_8.name());
        PageContext context = context(request);
        context.readForm();
        ApiKey.Scope[] scopes =
                requireNonNull(method.getMethodAnnotation(RequiresScope.class)).value();
        if (scopes.length > 0) {
            Caller caller = cookies.of(request)
                    .map(SessionCookies.SignedIn::caller)
                    .or(() -> authenticator.find(request))
                    .orElseThrow(() -> new ApiException(HttpStatus.UNAUTHORIZED, null));
            context.setCaller(caller);
            caller.require(ApiKey.Scope.READ);
            Arrays.stream(scopes).forEach(caller::require);
            Optional.ofNullable(PrivateServlet.pathVariables(request).get("queue"))
                    .ifPresent(caller::requireQueue);
        }
        return true;
    }

    PageContext context(HttpServletRequest request) {
        if (request.getAttribute(CONTEXT_ATTRIBUTE) == null) {
            request.setAttribute(CONTEXT_ATTRIBUTE, new PageContext(request, installation, formProcessor.get()));
        }
        return (PageContext) request.getAttribute(CONTEXT_ATTRIBUTE);
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == PageContext.class;
    }

    @Override
    public PageContext resolveArgument(
            MethodParameter parameter,
            @Nullable ModelAndViewContainer container,
            NativeWebRequest webRequest,
            @Nullable WebDataBinderFactory binders) {
        return context(requireNonNull(webRequest.getNativeRequest(HttpServletRequest.class)));
    }
}
