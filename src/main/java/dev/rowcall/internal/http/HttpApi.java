package dev.rowcall.internal.http;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.queue.DatabaseQueues;
import jakarta.servlet.http.HttpServlet;
import java.util.List;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.web.accept.ContentNegotiationManager;
import org.springframework.web.accept.FixedContentNegotiationStrategy;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/**
 * Builds the API's servlet. It has a private context, so that the host's advice, converters and interceptors do not
 * reach these routes, nor ours the host's.
 */
public final class HttpApi {

    private HttpApi() {}

    public static ServletRegistrationBean<HttpServlet> servlet(
            Core core, DatabaseJobs jobs, DatabaseQueues queues, String prefix) {
        List<HttpMessageConverter<?>> converters = List.of(new JacksonJsonHttpMessageConverter());
        ContentNegotiationManager alwaysJson =
                new ContentNegotiationManager(new FixedContentNegotiationStrategy(MediaType.APPLICATION_JSON));
        RequestMappingHandlerMapping routes = new RequestMappingHandlerMapping();
        routes.setInterceptors(new Authentication(core.properties().http().keys()));
        RequestMappingHandlerAdapter calls = new RequestMappingHandlerAdapter();
        calls.setMessageConverters(converters);
        calls.setContentNegotiationManager(alwaysJson);
        ExceptionHandlerExceptionResolver errors = new ExceptionHandlerExceptionResolver();
        errors.setMessageConverters(converters);
        errors.setContentNegotiationManager(alwaysJson);

        List<Object> beans = List.of(
                routes,
                calls,
                errors,
                new Problems(core.loops().troubles()),
                new JobRoutes(jobs, new BodyReader(core.properties().maxPayload())),
                new QueueRoutes(queues));
        ServletRegistrationBean<HttpServlet> registration =
                new ServletRegistrationBean<>(new ApiServlet(beans), prefix + "/v1/*");
        registration.setName("rowcall");
        registration.setLoadOnStartup(1);
        return registration;
    }
}
