package dev.rowcall.monitoring;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Neither the log nor the meters grow with the number of attempts or of queues that once existed. */
@ExtendWith(OutputCaptureExtension.class)
class BoundedOutputTest extends DatabaseTest {

    @Test
    void eachQueueAndCauseLogsAFewAttemptsAndThenACount(CapturedOutput log) {
        app("rowcall.defaults.max-attempts=1", "rowcall.queues.slow.timeout=100ms")
                .handler("q", Integer.class, job -> {
                    throw job.payload() == 999
                            ? new IOException("the rare one")
                            : new IllegalStateException("number " + job.payload());
                })
                .handler("other", Integer.class, job -> {
                    throw new IllegalStateException("on another queue");
                })
                .handler("slow", Integer.class, job -> gate.pass())
                .start();
        app.enqueueNumbers("q", 1000);
        app.enqueueNumbers("slow", 10);
        app.enqueue("other", 1);
        awaitJobs("state = 'failed'", 1011);

        app.close();

        assertThat(log.getOut().lines().filter(line -> line.contains(" on q failed attempt")))
                .hasSize(4);
        assertThat(log.getOut().lines().filter(line -> line.contains("ran past its timeout")))
                .hasSize(3);
        assertThat(log)
                .contains("the rare one", "on another queue")
                .contains("996 more attempts on q failed for good with java.lang.IllegalStateException")
                .contains("7 more attempts on slow ran past their timeout");
    }

    @Test
    void aDeletedQueuesMetersGoOnEveryReplicaAndComeBackWithIt() {
        List<Api> replicas = List.of(api(), api());
        for (Api api : replicas) {
            work(api, "gone");
            work(api, "kept");
        }

        replicas.get(0).start("DELETE", "/queues/gone", "").join().is(204);

        for (Api api : replicas) {
            eventually(() -> assertThat(meters(api, "gone")).isEmpty());
            assertThat(api.app().runs("kept", "succeeded")).isOne();
        }
        work(replicas.get(1), "gone");
        assertThat(replicas.get(1).app().runs("gone", "succeeded")).isOne();
    }

    private static void work(Api api, String queue) {
        api.app().enqueue(queue, 1);
        assertThat(api.show(api.claim(queue, "{'wait': 30}").get(0), "complete"))
                .isEqualTo(204);
    }

    private static Collection<Meter> meters(Api api, String queue) {
        return api.app().bean(MeterRegistry.class).getMeters().stream()
                .filter(meter -> queue.equals(meter.getId().getTag("queue")))
                .toList();
    }
}
