package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.rowcall.internal.http.PrivateServlet;
import dev.rowcall.internal.runtime.PrivateContext;
import dev.rowcall.internal.settings.QueueSettingsCache;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import java.util.List;
import java.util.Map;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** Builds the SQS endpoint's servlet. */
@Import({
    SqsRequestResolver.class,
    SqsEndpoint.class,
    SqsErrorHandler.class,
    MessageIds.class,
    Deduplication.class,
    QueueAttributes.class,
    SendActions.class,
    ReceiveActions.class,
    ReceiptActions.class,
    QueueActions.class,
    TagActions.class,
    MoveTaskActions.class
})
public final class SqsApi {

    static final MediaType CONTENT_TYPE = MediaType.parseMediaType("application/x-amz-json-1.0");

    /** Over ten times what any request needs. A body of tiny tokens would take many times its size in memory. */
    private static final int MAX_JSON_TOKENS = 20_000;

    /** Ignores unknown members, which newer clients may send, and omits empty values, as SQS does. */
    static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxTokenCount(MAX_JSON_TOKENS)
                            .build())
                    .build())
            .propertyNamingStrategy(PropertyNamingStrategies.UPPER_CAMEL_CASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES, DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .changeDefaultPropertyInclusion(all -> all.withValueInclusion(JsonInclude.Include.NON_EMPTY))
            .withConfigOverride(Map.class, maps -> maps.setNullHandling(JsonSetter.Value.forContentNulls(Nulls.FAIL)))
            .withConfigOverride(
                    List.class, lists -> lists.setNullHandling(JsonSetter.Value.forContentNulls(Nulls.FAIL)))
            .build();

    private SqsApi() {}

    public static ServletRegistrationBean<HttpServlet> servlet(PrivateContext engine, String prefix) {
        return new PrivateServlet(engine, SqsApi.class, "There is no such route.")
                .register("rowcallSqs", prefix + "/sqs/*");
    }

    /** The filter comes after the service's own, which refuse other sites' pages. */
    public static FilterRegistrationBean<Filter> atRoot(ServletRegistrationBean<HttpServlet> servlet) {
        FilterRegistrationBean<Filter> registration =
                new FilterRegistrationBean<>(new RootFilter(requireNonNull(servlet.getServlet())));
        registration.setName("rowcallSqsAtRoot");
        registration.setMatchAfter(true);
        registration.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.ASYNC);
        return registration;
    }

    @Bean
    HttpMessageConverter<?> converter() {
        JacksonJsonHttpMessageConverter converter = new JacksonJsonHttpMessageConverter(JSON.rebuild());
        converter.setSupportedMediaTypes(List.of(CONTENT_TYPE));
        return converter;
    }

    @Bean
    QueueDirectory directory(QueueSettingsCache settings) {
        return new QueueDirectory(settings, false);
    }
}
