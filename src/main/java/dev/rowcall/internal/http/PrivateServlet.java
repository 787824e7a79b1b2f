package dev.rowcall.internal.http;

import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.consumer.UnavailableException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.util.function.ThrowingSupplier;
import org.springframework.web.accept.ContentNegotiationManager;
import org.springframework.web.accept.FixedContentNegotiationStrategy;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.support.GenericWebApplicationContext;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/**
 * Dispatches to the given controllers and to no others. It has a context of its own, so that the host's advice,
 * converters, views and interceptors do not reach these routes, nor ours the host's.
 */
public final class PrivateServlet extends DispatcherServlet {
    private static final long serialVersionUID = 1L;

    private final String notFound;
    private final transient ByteBudget budget;
    private final transient FailedLoginThrottle guesses = new FailedLoginThrottle();

    private PrivateServlet(List<Object> beans, ByteBudget budget, String notFound) {
        super(isolated(beans));
        this.budget = budget;
        this.notFound = notFound;
        setPublishContext(false);
        setPublishEvents(false);
    }

    /**
     * Builds one, whatever type of answer a request asks for.
     *
     * @param notFound what to tell a caller whose path leads nowhere
     */
    public static PrivateServlet of(
            RequestMappingHandlerMapping routes,
            HandlerMethodArgumentResolver arguments,
            HttpMessageConverter<?> answers,
            List<Object> controllers,
            ByteBudget budget,
            String notFound) {
        ContentNegotiationManager fixed = new ContentNegotiationManager(new FixedContentNegotiationStrategy(
                answers.getSupportedMediaTypes().get(0)));
        RequestMappingHandlerAdapter calls = new RequestMappingHandlerAdapter();
        calls.setMessageConverters(List.of(answers));
        calls.setContentNegotiationManager(fixed);
        calls.setCustomArgumentResolvers(List.of(arguments));
        ExceptionHandlerExceptionResolver errors = new ExceptionHandlerExceptionResolver();
        errors.setMessageConverters(List.of(answers));
        errors.setContentNegotiationManager(fixed);
        return new PrivateServlet(
                Stream.concat(Stream.of(routes, calls, errors), controllers.stream())
                        .toList(),
                budget,
                notFound);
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

    private static WebApplicationContext isolated(List<Object> beans) {
        GenericWebApplicationContext context = new GenericWebApplicationContext() {
            /** The servlet offers the host's context as the parent, and with it all of the host's routes and advice. */
            @Override
            public void setParent(@Nullable ApplicationContext parent) {}
        };
        beans.forEach(bean -> register(context, bean.getClass(), bean));
        return context;
    }

    private static <T> void register(GenericWebApplicationContext context, Class<T> type, Object bean) {
        context.registerBean(type, () -> type.cast(bean));
    }
}
