package dev.rowcall.monitoring;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.Snooze;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelPropagator;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** With the real OpenTelemetry bridge, wired as Spring Boot's starter does. That starter would trace every other test too. */
class TracingTest extends DatabaseTest {
    private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
    private static final String PARENT = "00-" + TRACE + "-00f067aa0ba902b7-01";

    private final InMemorySpanExporter exported = InMemorySpanExporter.create();

    private AppBuilder traced(String... settings) {
        var otel = closing(SdkTracerProvider.builder()
                        .addSpanProcessor(SimpleSpanProcessor.create(exported))
                        .build())
                .get("test");
        Tracer tracer = new OtelTracer(otel, new OtelCurrentTraceContext(), event -> {});
        OtelPropagator propagator =
                new OtelPropagator(ContextPropagators.create(W3CTraceContextPropagator.getInstance()), otel);
        return app(settings)
                .bean(Tracer.class, tracer)
                .bean(
                        ObservationHandler.class,
                        new ObservationHandler.FirstMatchingCompositeObservationHandler(
                                new PropagatingSenderTracingObservationHandler<>(tracer, propagator),
                                new PropagatingReceiverTracingObservationHandler<>(tracer, propagator),
                                new DefaultTracingObservationHandler(tracer)));
    }

    private List<SpanData> awaitSpans(String name, int count) {
        Supplier<List<SpanData>> named = () -> exported.getFinishedSpanItems().stream()
                .filter(span -> span.getName().equals(name))
                .toList();
        eventually(() -> assertThat(named.get()).hasSize(count));
        return named.get();
    }

    private static Http.Answer enqueue(Api api, String job, String... headers) {
        return Http.post(
                        api.url("/queues/q/jobs"),
                        job,
                        Stream.concat(Stream.of(Api.KEY), Stream.of(headers)).toArray(String[]::new))
                .is(201);
    }

    @Test
    void aTraceRunsFromARequestThroughAnotherApplicationsRetriesToTheJobsThatItEnqueues() {
        Api producer = new Api(traced().with(Api.ENABLED).web().start());
        traced(NO_BACKOFF)
                .transactional("q", Integer.class, job -> {
                    if (job.attempt() == 1) {
                        throw new IOException("down");
                    }
                    app.enqueue("next", Span.current().getSpanContext().getSpanId());
                })
                .start();
        enqueue(producer, "{\"payload\": 1}", "traceparent", PARENT);

        SpanData send = awaitSpans("send q", 1).get(0);
        List<SpanData> attempts = awaitSpans("process q", 2);
        assertThat(send.getKind()).isEqualTo(SpanKind.PRODUCER);
        assertThat(attempts).extracting(SpanData::getParentSpanId).containsOnly(send.getSpanId());
        assertThat(attempts)
                .extracting(span -> span.getStatus().getStatusCode() == StatusCode.ERROR)
                .containsExactlyInAnyOrder(true, false);
        JsonNode next = producer.claim("next", "{'wait': 30}").get(0);
        SpanData sendNext = awaitSpans("send next", 1).get(0);
        assertThat(attempts)
                .extracting(SpanData::getSpanId)
                .contains(next.get("payload").asString(), sendNext.getParentSpanId());
        assertThat(next.at("/headers/traceparent").asString()).startsWith("00-" + TRACE + '-' + sendNext.getSpanId());
    }

    @Test
    void eachJobOfABatchStaysInItsOwnTraceAndOnlyItsOwnFailureIsAnError() {
        traced("rowcall.defaults.concurrency=1", "rowcall.defaults.backoff=1h")
                .batch("q", Integer.class, jobs -> {})
                .batch("split", Integer.class, jobs -> assertThat(jobs).noneMatch(job -> job.payload() == 1))
                .handler("later", Integer.class, job -> {
                    throw new Snooze(Duration.ofHours(1));
                })
                .start();
        app.inTransaction(transaction -> IntStream.range(0, 3).forEach(n -> app.enqueue("q", n)));
        app.enqueue("later", 1);
        app.enqueueNumbers("split", 2);

        assertThat(awaitSpans("process q", 3))
                .extracting(SpanData::getParentSpanId)
                .containsExactlyInAnyOrderElementsOf(awaitSpans("send q", 3).stream()
                        .map(SpanData::getSpanId)
                        .toList());
        assertThat(awaitSpans("process split", 4))
                .filteredOn(span -> span.getStatus().getStatusCode() == StatusCode.ERROR)
                .hasSize(1);
        assertThat(awaitSpans("process later", 1).get(0).getStatus().getStatusCode())
                .isNotEqualTo(StatusCode.ERROR);
    }

    @Test
    void aJobWithAllTheHeadersThatItMayHaveIsStillTraced() {
        traced().start();
        NewJob job = NewJob.of("q", 1);
        for (int n = 0; n < 64; n++) {
            job = job.header("h" + n, "");
        }
        assertThat(app.job(app.jobs().enqueue(job).id()).headers()).hasSize(65).containsKey("traceparent");
    }

    @Test
    void withNoTracerARequestsTraceIsHandedOnAndNothingIsObserved() {
        Api api = new Api(app().with(Api.ENABLED)
                .web()
                .bean(Tracer.class, Tracer.NOOP)
                .handler("java", Integer.class, job -> {})
                .start());
        enqueue(api, "{\"payload\": 1}", "traceparent", PARENT, "tracestate", "a=b");
        enqueue(api, "{\"payload\": 2}", "traceparent", "nonsense");
        enqueue(api, "{\"payload\": 3, \"headers\": {\"traceparent\": \"mine\"}}", "traceparent", PARENT);

        assertThat(api.claim("q", "{'max': 3}"))
                .extracting(job -> job.at("/headers/traceparent").asString("")
                        + job.at("/headers/tracestate").asString(""))
                .containsExactly(PARENT + "a=b", "", "mine");
        assertThat(app.awaitState(app.enqueue("java", 1), JobState.SUCCEEDED).headers())
                .isEmpty();
        assertThat(app.bean(MeterRegistry.class).getMeters())
                .noneMatch(meter -> meter.getId().getName().matches("rowcall.job.(enqueue|handle).*"));
    }
}
