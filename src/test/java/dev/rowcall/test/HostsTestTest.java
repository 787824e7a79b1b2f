package dev.rowcall.test;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobHandler;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.Queues;
import dev.rowcall.fixture.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.mockito.Mockito;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

/** A test as a host with the HTTP API and a schedule would write it. */
@SpringBootTest(
        classes = TestKitTest.Application.class,
        properties = {
            "spring.autoconfigure.exclude=org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration",
            "spring.data.jpa.repositories.enabled=false",
            "spring.flyway.enabled=false",
            "rowcall.http.enabled=true",
            "rowcall.http.keys.all.secret=sixteen-characters",
            "rowcall.http.keys.all.scopes=read",
            "rowcall.schedules.beat.cron=* * * * * *",
            "rowcall.schedules.beat.queue=beats"
        })
@AutoConfigureRowcallTester
@DirtiesContext
class HostsTestTest {
    private static final TestDatabase DB = new TestDatabase();

    @MockitoBean
    Jobs jobs;

    @MockitoBean
    Queues queues;

    @MockitoBean
    JobHandler<String> replaced;

    @Autowired
    RowcallTester tester;

    @DynamicPropertySource
    static void database(DynamicPropertyRegistry properties) {
        properties.add("spring.datasource.url", DB::url);
        properties.add("spring.datasource.username", DB::user);
        properties.add("spring.datasource.password", DB::password);
    }

    @AfterAll
    static void dropDatabase() {
        DB.close();
    }

    @Test
    void jobsQueuesAndHandlersCanBeMocked() {
        DB.execute("SELECT rowcall.enqueue('countdown', '2')");

        tester.drain();

        Mockito.verify(jobs).enqueue("countdown", 1);
        Mockito.verifyNoInteractions(queues, replaced);
    }

    @Test
    void noScheduleTicks() {
        eventually(() -> assertThat(DB.stored().schedulesOverdueBy(Duration.ofSeconds(1)))
                .isOne());

        assertThat(DB.jobs("queue = 'beats'")).isZero();
    }

    @Test
    void newJobsAreEqualByTheirValues() {
        NewJob job = NewJob.of("q", 1).header("a", "b").after(7);

        assertThat(job)
                .isEqualTo(NewJob.of("q", 1).after(7).header("a", "b"))
                .hasSameHashCodeAs(job.priority(4))
                .isNotEqualTo(job.group("g"));
        assertThat(NewJob.of("q", null)).isNotEqualTo(NewJob.of("q", 1));
    }
}
