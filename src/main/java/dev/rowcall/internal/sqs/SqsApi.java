package dev.rowcall.internal.sqs;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.consumer.RedriveService;
import dev.rowcall.internal.http.PrivateServlet;
import dev.rowcall.internal.job.Enqueuer;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.DefaultQueues;
import dev.rowcall.internal.runtime.Installation;
import jakarta.servlet.http.HttpServlet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.http.MediaType;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** Builds the SQS endpoint's servlet. */
public final class SqsApi {

    static final MediaType CONTENT_TYPE = MediaType.parseMediaType("application/x-amz-json-1.0");

    /** No request has a tenth as many, and a body of nothing but tokens would take many times its size in memory. */
    private static final int MOST_TOKENS = 20_000;

    /** Newer clients may send members that this build does not know. SQS leaves out what is empty. */
    static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxTokenCount(MOST_TOKENS)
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

    public static ServletRegistrationBean<HttpServlet> servlet(
            Core core, DefaultQueues queues, LongPollService consumers, String prefix) {
        Installation installation = new Installation(core.pool());
        QueueDirectory directory = new QueueDirectory(core, false);
        MessageIds ids = new MessageIds(installation);
        List<Action<?>> actions = Stream.of(
                        new SendActions(
                                        directory,
                                        new Enqueuer(core),
                                        ids,
                                        core.properties().maxPayload())
                                .actions(),
                        new ReceiveActions(directory, consumers, core.unblocking(), ids).actions(),
                        new ReceiptActions(directory, consumers.receipts()).actions(),
                        new QueueActions(directory, queues, new QueueAttributes(directory, queues)).actions(),
                        new TagActions(directory, queues).actions(),
                        new MoveTaskActions(directory, new RedriveService(core)).actions())
                .flatMap(List::stream)
                .toList();
        JacksonJsonHttpMessageConverter answers = new JacksonJsonHttpMessageConverter(JSON.rebuild());
        answers.setSupportedMediaTypes(List.of(CONTENT_TYPE));
        return PrivateServlet.of(
                        new RequestMappingHandlerMapping(),
                        new SqsRequestResolver(core.properties().http(), installation),
                        answers,
                        List.of(
                                new SqsEndpoint(actions),
                                new SqsErrorHandler(core.loops().failureLog())),
                        consumers.budget(),
                        "There is no such route.")
                .register("rowcallSqs", prefix + "/sqs/*");
    }
}
