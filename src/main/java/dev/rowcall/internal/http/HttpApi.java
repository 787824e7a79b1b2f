package dev.rowcall.internal.http;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.runtime.PrivateContext;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import java.time.Duration;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializerBase;

/** Builds the API's servlet. */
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
    static final JsonMapper ANSWERS = JsonMapper.builder()
            // Jackson's own feature for lower case goes by the default locale, and in Turkish writes a dotless i.
            .addModule(new SimpleModule("states").addSerializer(new ToStringSerializerBase(JobState.class) {
                @Override
                public String valueToString(Object value) {
                    return TextValues.stateName((JobState) value);
                }
            }))
            .addModule(new SimpleModule().addSerializer(new ToStringSerializerBase(Duration.class) {
                @Override
                public String valueToString(Object value) {
                    return value.equals(Durations.UNLIMITED) ? "none" : Durations.format((Duration) value);
                }
            }))
            .build();

    private HttpApi() {}

    public static ServletRegistrationBean<HttpServlet> servlet(PrivateContext engine, String prefix) {
        return new PrivateServlet(engine, HttpApi.class, "There is no such route. Check the path against openapi.json.")
                .register("rowcall", prefix + "/v1/*");
    }

    @Bean
    HttpMessageConverter<?> converter() {
        return new JacksonJsonHttpMessageConverter(ANSWERS.rebuild());
    }

    /** Goes before all others, on the paths of the API and of SQS alone. */
    public static FilterRegistrationBean<Filter> filter(String prefix) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(new UntouchedBody());
        registration.setName("rowcall");
        registration.addUrlPatterns(prefix + "/v1/*", prefix + "/sqs/*");
        registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
        return registration;
    }
}
