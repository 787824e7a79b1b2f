package dev.rowcall.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A queue that has nothing running can start a job, however slow the others are. */
class SlowQueuesTest extends DatabaseTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spring.datasource.hikari.maximum-pool-size=6",
                "rowcall.worker.transactional-concurrency=3",
                "rowcall.worker.concurrency=3"
            })
    void quickJobsRunOneAtATimeBesideSlowOnesThatHoldEverySlot(String threeSlots) {
        AtomicInteger running = new AtomicInteger();
        app(threeSlots, NO_POLLING)
                .transactional("slow", Integer.class, job -> gate.pass())
                .transactional("quick", Integer.class, job -> {
                    job.result(running.incrementAndGet());
                    app.jdbc().execute("SELECT pg_sleep(0.005)");
                    running.decrementAndGet();
                })
                .start();
        app.enqueueNumbers("slow", 12);
        gate.awaitArrivals(3);

        app.enqueueNumbers("quick", 20);

        awaitJobs("state = 'succeeded' AND result::text = '1'", 20);
        assertThat(gate.arrived()).isEqualTo(3);
    }

    @Test
    void slowQueuesLeaveTheHostAConnection() {
        List<String> queues = List.of("a", "b", "c", "d", "e");
        AppBuilder builder = app("spring.datasource.hikari.maximum-pool-size=4");
        queues.forEach(queue -> builder.transactional(queue, Integer.class, job -> gate.pass()));
        builder.handler("plain", Integer.class, job -> {}).start();

        queues.forEach(queue -> app.enqueueNumbers(queue, 3));

        gate.awaitArrivals(3);
        db.letPass(Duration.ofMillis(700));
        app.awaitState(app.enqueue("plain", 1), JobState.SUCCEEDED);
        assertThat(gate.arrived()).isEqualTo(3);
    }
}
