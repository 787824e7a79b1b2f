package dev.rowcall.internal.http;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.runtime.PrivateContext;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Function;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializerBase;

/** Builds the API's servlet, and declares the beans of that servlet's private context. */
@Import({
    Authenticator.class,
    Authorization.class,
    Arguments.class,
    SchedulePayloads.class,
    Problems.class,
    ProducerRoutes.class,
    ScheduleRoutes.class,
    ConsumerRoutes.class,
    JobRoutes.class,
    QueueRoutes.class,
    OpenApi.class
})
public final class HttpApi {
    static final JsonMapper RESPONSES = JsonMapper.builder()
            .addModule(new SimpleModule()
                    // Jackson's own lower-casing uses the default locale, and in Turkish would write a dotless i.
                    .addSerializer(asString(JobState.class, TextValues::stateName))
                    .addSerializer(asString(
                            Duration.class,
                            value -> value.equals(Durations.UNLIMITED) ? "none" : Durations.format(value))))
            .build();

    private HttpApi() {}

    public static ServletRegistrationBean<HttpServlet> servlet(PrivateContext engine, String prefix) {
        return new PrivateServlet(engine, HttpApi.class, "There is no such route. Check the path against openapi.json.")
                .register("rowcall", prefix + "/v1/*");
    }

    @Bean
    HttpMessageConverter<?> converter() {
        return new JacksonJsonHttpMessageConverter(RESPONSES.rebuild());
    }

    /** Registers a filter that runs before all others, on the paths of the API and of SQS only. */
    public static FilterRegistrationBean<Filter> filter(String prefix) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(HttpApi::protectBody);
        registration.setName("rowcall");
        registration.addUrlPatterns(prefix + "/v1/*", prefix + "/sqs/*");
        registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
        return registration;
    }

    /** Stops the application's filters from consuming a JSON body that {@code curl -d} has labelled as a form. */
    private static void protectBody(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        // Once the stream has been requested, getParameter no longer reads the body.
        request.getInputStream();
        chain.doFilter(
                new HttpServletRequestWrapper((HttpServletRequest) request) {
                    @Override
                    public String getContentType() {
                        return MediaType.APPLICATION_JSON_VALUE;
                    }
                },
                response);
    }

    private static <T> ToStringSerializerBase asString(Class<T> type, Function<T, String> format) {
        return new ToStringSerializerBase(type) {
            @Override
            public String valueToString(Object value) {
                return format.apply(type.cast(value));
            }
        };
    }
}
