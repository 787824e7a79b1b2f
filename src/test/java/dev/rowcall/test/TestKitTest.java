package dev.rowcall.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.Snooze;
import dev.rowcall.fixture.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.transaction.annotation.Transactional;

@SpringBootTest(
        classes = TestKitTest.Application.class,
        properties = {
            "spring.autoconfigure.exclude=org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration",
            "spring.data.jpa.repositories.enabled=false",
            "spring.flyway.enabled=false",
            "rowcall.defaults.backoff=10m"
        })
@AutoConfigureRowcallTester
@DirtiesContext
class TestKitTest {

    private static final TestDatabase DB = new TestDatabase();

    @Autowired
    Jobs jobs;

    @Autowired
    RowcallTester tester;

    @DynamicPropertySource
    static void database(DynamicPropertyRegistry properties) {
        properties.add("spring.datasource.url", DB::url);
        properties.add("spring.datasource.username", DB::user);
        properties.add("spring.datasource.password", DB::password);
    }

    @AfterEach
    void forgetJobs() {
        tester.clear();
        assertThat(tester.enqueued("countdown", Integer.class)).isEmpty();
    }

    @AfterAll
    static void dropDatabase() {
        DB.close();
    }

    @EnableAutoConfiguration
    @Import(Countdown.class)
    static class Application {}

    /** Enqueues the next lower number; fails once at 0, and snoozes for ever below that. */
    static class Countdown implements JobHandler<Integer> {

        @Autowired
        Jobs jobs;

        @Override
        public String queue() {
            return "countdown";
        }

        @Override
        @Transactional
        public void handle(Job<Integer> job) {
            if (job.payload() > 0) {
                jobs.enqueue("countdown", job.payload() - 1);
            } else if (job.payload() < 0) {
                throw new Snooze(Duration.ZERO);
            } else if (job.attempt() == 1) {
                throw new IllegalStateException("not yet");
            }
            job.completeWith(() -> job.result(Thread.currentThread().getName()));
        }
    }

    @Test
    void drainRunsWhatIsDueOnTheTestsThreadAndMakeDueSkipsTheBackoff() {
        long first = jobs.enqueue("countdown", 2).id();
        assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .doesNotContain("rowcall-poller");

        assertThat(tester.drain()).isEqualTo(3);

        assertThat(jobs.find(first).orElseThrow().result(String.class))
                .isEqualTo(Thread.currentThread().getName());
        assertThat(tester.enqueued("countdown", Integer.class)).containsExactly(0);
        tester.makeDue("countdown");
        assertThat(tester.drain()).isOne();
        assertThat(tester.enqueued("countdown", Integer.class)).isEmpty();
    }

    @Test
    @Transactional
    void inATransactionalTestEnqueuedSeesItsJobsAndDrainSaysWhyItCannot() {
        jobs.enqueue(NewJob.of("other", "late").delay(Duration.ofDays(1)));
        jobs.enqueue("other", "now");
        assertThat(tester.enqueued("other", String.class)).containsExactly("late", "now");
        assertThatThrownBy(tester::drain).hasMessageContaining("Remove @Transactional");
    }

    @Test
    void aJobThatIsAlwaysDueAgainDoesNotHangTheTest() {
        jobs.enqueue("countdown", -1);
        assertThatThrownBy(tester::drain).hasMessageContaining("has run 1000 times");
    }

    @Test
    void aTestJobCarriesWhatItIsGivenAndKeepsTheResult() {
        TestJob<Integer> job =
                TestJob.of(0).withAttempt(2).withId(7).withQueue("q").withHeader("k", "v");

        new Countdown().handle(job);

        assertThat(List.of(job.id(), job.queue(), job.headers(), job.result()))
                .containsExactly(
                        7L, "q", Map.of("k", "v"), Thread.currentThread().getName());
        assertThatThrownBy(() -> job.completeWith(() -> {})).hasMessageContaining("already completed");
    }
}
