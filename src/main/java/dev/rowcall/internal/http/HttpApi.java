package dev.rowcall.internal.http;

import dev.rowcall.internal.consumer.Consumers;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.queue.DatabaseQueues;
import dev.rowcall.internal.queue.Enqueuer;
import dev.rowcall.internal.queue.JobSearch;
import dev.rowcall.internal.queue.Schedules;
import dev.rowcall.internal.settings.Durations;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.core.Ordered;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.web.accept.ContentNegotiationManager;
import org.springframework.web.accept.FixedContentNegotiationStrategy;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializerBase;

/**
 * Builds the API's servlet. It has a private context, so that the host's advice, converters and interceptors do not
 * reach these routes, nor ours the host's.
 */
public final class HttpApi {
    private HttpApi() {}

    public static ServletRegistrationBean<HttpServlet> servlet(
            Core core, DatabaseJobs jobs, DatabaseQueues queues, Consumers consumers, String prefix) {
        List<HttpMessageConverter<?>> converters = List.of(new JacksonJsonHttpMessageConverter(answers()));
        ContentNegotiationManager alwaysJson =
                new ContentNegotiationManager(new FixedContentNegotiationStrategy(MediaType.APPLICATION_JSON));
        RequestMappingHandlerMapping routes = new RequestMappingHandlerMapping();
        routes.setInterceptors(
                new Authorization(new Keys(core.properties().http().keys())));
        RequestMappingHandlerAdapter calls = new RequestMappingHandlerAdapter();
        calls.setMessageConverters(converters);
        calls.setContentNegotiationManager(alwaysJson);
        calls.setCustomArgumentResolvers(List.of(new Arguments(core.properties().maxPayload())));
        ExceptionHandlerExceptionResolver errors = new ExceptionHandlerExceptionResolver();
        errors.setMessageConverters(converters);
        errors.setContentNegotiationManager(alwaysJson);
        List<Object> beans = List.of(
                routes,
                calls,
                errors,
                new Problems(core.loops().troubles()),
                new ProducerRoutes(new Enqueuer(core)),
                new ScheduleRoutes(new Schedules(core)),
                new ConsumerRoutes(jobs, consumers, core.json()),
                new JobRoutes(jobs, new JobSearch(core), consumers),
                new QueueRoutes(queues, core.settings()),
                new OpenApi(routes));
        ServletRegistrationBean<HttpServlet> registration =
                new ServletRegistrationBean<>(new ApiServlet(beans), prefix + "/v1/*");
        registration.setName("rowcall");
        registration.setLoadOnStartup(1);
        return registration;
    }

    /** Goes before all others, on the API's paths alone. */
    public static FilterRegistrationBean<Filter> filter(String prefix) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(new UntouchedBody());
        registration.setName("rowcall");
        registration.addUrlPatterns(prefix + "/v1/*");
        registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
        return registration;
    }

    private static JsonMapper.Builder answers() {
        return JsonMapper.builder()
                .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
                .addModule(new SimpleModule().addSerializer(new ToStringSerializerBase(Duration.class) {
                    @Override
                    public String valueToString(Object value) {
                        return Durations.format((Duration) value);
                    }
                }));
    }
}
