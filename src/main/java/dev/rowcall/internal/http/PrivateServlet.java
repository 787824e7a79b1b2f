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
 * Dispatches to the given controllers and to no others. The servlet has its own context, so the application's advice,
 * converters, views and interceptors do not reach these routes, and Rowcall's do not reach the application's.
 */
public final class PrivateServlet extends DispatcherServlet {
    private static final long serialVersionUID = 1L;

    private final String notFound;
    private final transient ByteBudget budget;
    private final transient FailedLoginThrottle failedLogins = new FailedLoginThrottle();

    /**
     * @param beans a class that declares or imports the controllers, an argument resolver, a message converter, and any
     *     interceptors. They may inject the engine's beans
     * @param notFound the error message for an unknown path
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

    /**
     * Refuses a semicolon in the path. Spring would drop the rest of that segment, so 'a;b' would mean the queue 'a'.
     */
    public static void refuseSemicolon(HttpServletRequest request) {
        if (request.getRequestURI().contains(";")) {
            throw new ApiException(
                    HttpStatus.BAD_REQUEST, "The path holds a semicolon, which no name or id does. Remove it.");
        }
    }

    @Override
    protected void doService(HttpServletRequest request, HttpServletResponse response) throws Exception {
        try (RequestBytes requestBytes = new RequestBytes(request, budget)) {
            super.doService(request, requestBytes.paced(response));
        }
    }

    @Override
    protected @Nullable ModelAndView processHandlerException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure)
            throws Exception {
        if (failure instanceof BadCredentialsException badCredentials) {
            failedLogins.answer(
                    badCredentials,
                    request,
                    response,
                    (error, delayed) -> ThrowingSupplier.of(() -> Optional.ofNullable(
                                    super.processHandlerException(request, delayed, handler, error)))
                            .get());
            return null;
        }
        if (response.isCommitted()
                && Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                        .anyMatch(IOException.class::isInstance)) {
            // The client disconnected, or was cut off, in the middle of the response.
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

    /** Spring would log a warning for each unknown path, which would let anyone fill the log. */
    @Override
    protected void noHandlerFound(HttpServletRequest request, HttpServletResponse response) {
        throw new ApiException(HttpStatus.NOT_FOUND, notFound);
    }

    /**
     * Gives the context a parent, so that the servlet does not use the application's context, with its routes and
     * advice.
     */
    private static WebApplicationContext isolated(PrivateContext engine, Class<?> beans) {
        GenericWebApplicationContext context = new GenericWebApplicationContext();
        context.setClassLoader(PrivateServlet.class.getClassLoader());
        engine.adopt(context);
        new AnnotatedBeanDefinitionReader(context).register(PrivateMvcBeans.class, beans);
        return context;
    }
}
