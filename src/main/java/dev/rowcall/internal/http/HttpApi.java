package dev.rowcall.internal.http;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.job.Enqueuer;
import dev.rowcall.internal.monitoring.JobSearch;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.DefaultQueues;
import dev.rowcall.internal.schedule.ScheduleService;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.core.Ordered;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializerBase;

/** Builds the API's servlet. */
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

    public static ServletRegistrationBean<HttpServlet> servlet(
            Core core, DefaultJobs jobs, DefaultQueues queues, LongPollService consumers, String prefix) {
        RequestMappingHandlerMapping routes = new RequestMappingHandlerMapping();
        routes.setInterceptors(
                new Authorization(new Authenticator(core.properties().http())));
        List<Object> controllers = List.of(
                new Problems(core.loops().failureLog()),
                new ProducerRoutes(new Enqueuer(core)),
                new ScheduleRoutes(
                        new ScheduleService(core),
                        new SchedulePayloads(core.properties().maxPayload())),
                new ConsumerRoutes(new JobSearch(core), consumers, core.json()),
                new JobRoutes(jobs, new JobSearch(core), consumers),
                new QueueRoutes(queues, core.settings()),
                new OpenApi());
        return PrivateServlet.of(
                        routes,
                        new Arguments(core.properties().maxPayload()),
                        new JacksonJsonHttpMessageConverter(ANSWERS.rebuild()),
                        controllers,
                        consumers.budget(),
                        "There is no such route. Check the path against openapi.json.")
                .register("rowcall", prefix + "/v1/*");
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
