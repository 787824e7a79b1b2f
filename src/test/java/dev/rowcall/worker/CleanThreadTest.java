package dev.rowcall.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Job;
import dev.rowcall.JobInterceptor;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.DatabaseTest;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

/** Nothing of one job's context reaches another job. */
class CleanThreadTest extends DatabaseTest {

    private final ThreadLocal<String> user = new ThreadLocal<>();
    private final ThreadLocal<String> inherited = new InheritableThreadLocal<>();
    private final Set<String> found = ConcurrentHashMap.newKeySet();
    private final ClassLoader application = Thread.currentThread().getContextClassLoader();

    private void lookAndLitter() {
        Thread thread = Thread.currentThread();
        found.add("%s %s %s %s %s"
                .formatted(
                        user.get(),
                        inherited.get(),
                        MDC.get("customer"),
                        thread.getContextClassLoader() == application,
                        thread.getName().startsWith("rowcall-job-")));
        user.set("ada");
        inherited.set("ada");
        MDC.put("customer", "acme");
        thread.setContextClassLoader(null);
        thread.setName("renamed");
    }

    @Test
    void everyCallStartsOnACleanThread() {
        inherited.set("the thread that starts the application");
        app("rowcall.worker.concurrency=2", "rowcall.defaults.max-attempts=2", NO_BACKOFF)
                .handler("a", Integer.class, job -> lookAndLitter())
                .transactional("b", Integer.class, job -> lookAndLitter())
                .batch("split", Integer.class, jobs -> {
                    lookAndLitter();
                    assertThat(jobs).hasSize(1);
                })
                .start();

        Stream.of("a", "b", "split").forEach(queue -> app.enqueueNumbers(queue, 50));

        awaitJobs("state = 'succeeded'", 150);
        assertThat(found).containsExactly("null null null true true");
    }

    @Test
    void theJdksSocketBuffersAreNotAllocatedAnewForEachJob() {
        BufferPoolMXBean direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .findAny()
                .orElseThrow();
        List<Long> buffers = new CopyOnWriteArrayList<>();
        app("rowcall.worker.concurrency=1")
                .transactional("q", Integer.class, job -> buffers.add(direct.getCount()))
                .start();

        app.enqueueNumbers("q", 300);

        awaitJobs("state = 'succeeded'", 300);
        assertThat(IntStream.range(1, 300).filter(n -> buffers.get(n) > buffers.get(n - 1)))
                .hasSizeLessThan(100);
    }

    private List<String> callsOfABatchUnder(JobInterceptor interceptor) {
        List<String> calls = new CopyOnWriteArrayList<>();
        app("rowcall.defaults.concurrency=1")
                .interceptors(interceptor)
                .transactionalBatch(
                        "q",
                        Integer.class,
                        jobs -> calls.add(user.get()
                                + ' '
                                + jobs.stream().map(Job::payload).toList()))
                .start()
                .queues()
                .pause("q");
        app.jobs()
                .enqueueAll(List.of(
                        NewJob.of("q", 1).header("user", "ada").header("traceparent", "one"),
                        NewJob.of("q", 2).header("user", "bob"),
                        NewJob.of("q", 3).header("user", "ada").header("traceparent", "two"),
                        NewJob.of("q", 4).header("user", "ada").tenant("acme"),
                        NewJob.of("q", 5)));
        app.queues().resume("q");
        awaitJobs("state = 'succeeded' AND attempts = 1", 5);
        return calls;
    }

    @Test
    void underAnInterceptorACallHoldsOnlyJobsOfOneTenantWithTheSameHeaders() {
        assertThat(callsOfABatchUnder(new JobInterceptor() {
                    @Override
                    public void around(Job<?> job, Chain chain) throws Exception {
                        Optional.ofNullable(job.headers().get("user")).ifPresent(user::set);
                        chain.proceed();
                    }
                }))
                .containsExactlyInAnyOrder("ada [1, 3]", "bob [2]", "ada [4]", "null [5]");
    }

    @Test
    void anInterceptorOfEnqueuesAloneSplitsNoBatch() {
        assertThat(callsOfABatchUnder(new JobInterceptor() {})).hasSize(1);
    }
}
