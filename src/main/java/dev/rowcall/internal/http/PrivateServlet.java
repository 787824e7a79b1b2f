package dev.rowcall.internal.http;

import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.consumer.UnavailableException;
import dev.rowcall.internal.runtime.PrivateContext;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.AnnotatedBeanDefinitionReader;
import org.springframework.http.HttpStatus;
import org.springframework.util.function.ThrowingSupplier;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.support.GenericWebApplicationContext;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.ModelAndView;

/**
 * Dispatches to the given controllers and to no others. It has a context of its own, so that the host's advice,
 * converters, views and interceptors do not reach these routes, nor ours the host's.
 */
public final class PrivateServlet extends DispatcherServlet {
    private static final long serialVersionUID = 1L;

    private final String notFound;
    private final transient ByteBudget budget;
    private final transient FailedLoginThrottle guesses = new FailedLoginThrottle();

    /**
     * @param beans a class that declares or imports the controllers, an argument resolver, a message converter, and any
     *     interceptors. They may inject the engine's beans
     * @param notFound what to tell a caller whose path leads nowhere
     */
    public PrivateServlet(PrivateContext engine, Class<?> beans, String notFound) {
        super(isolated(engine, beans));
        this.budget = engine.get(ByteBudget.class);
        this.notFound = notFound;
        setPublishContext(false);
        setPublishEvents(false);
    }

    public ServletRegistrationBean<HttpServlet> register(String name, String pattern) {
        ServletRegistrationBean<HttpServlet> registration = new ServletRegistrationBean<>(this, pattern);
        registration.setName(name);
        registration.setLoadOnStartup(1);
        return registration;
    }

    @SuppressWarnings("unchecked")
    public static Map<String, String> pathVariables(HttpServletRequest request) {
        return (Map<String, String>) request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    }

    /** Spring would drop the rest of the segment, and 'a;b' would mean the queue 'a'. */
    public static void refuseSemicolon(HttpServletRequest request) {
        if (request.getRequestURI().contains(";")) {
            throw new ApiException(
                    HttpStatus.BAD_REQUEST, "The path holds a semicolon, which no name or id does. Remove it.");
        }
    }

    @Override
    protected void doService(HttpServletRequest request, HttpServletResponse response) throws Exception {
        try (RequestBytes inFlight = new RequestBytes(request, budget)) {
            super.doService(request, inFlight.paced(response));
        }
    }

    @Override
    protected @Nullable ModelAndView processHandlerException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure)
            throws Exception {
        if (failure instanceof BadCredentialsException guess) {
            guesses.answer(
                    guess,
                    request,
                    response,
                    (refusal, late) -> ThrowingSupplier.of(() ->
                                    Optional.ofNullable(super.processHandlerException(request, late, handler, refusal)))
                            .get());
            return null;
        }
        if (response.isCommitted()
                && Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                        .anyMatch(IOException.class::isInstance)) {
            // The client has gone or was cut off in the middle of its answer.
            return null;
        }
        if (failure instanceof UnavailableException) {
            try {
                RequestBytes.of(request).discardBody();
            } catch (IOException e) {
                return super.processHandlerException(request, response, handler, e);
            }
        }
        return super.processHandlerException(request, response, handler, failure);
    }

    /** The default logs a warning for each, which lets anyone fill the log. */
    @Override
    protected void noHandlerFound(HttpServletRequest request, HttpServletResponse response) {
        throw new ApiException(HttpStatus.NOT_FOUND, notFound);
    }

    /** The context has a parent already, so the servlet does not give it the application's, with all its routes and advice. */
    private static WebApplicationContext isolated(PrivateContext engine, Class<?> beans) {
        GenericWebApplicationContext context = new GenericWebApplicationContext();
        context.setClassLoader(PrivateServlet.class.getClassLoader());
        engine.adopt(context);
        new AnnotatedBeanDefinitionReader(context).register(PrivateMvcBeans.class, beans);
        return context;
    }
}
