package com.example.orders;

import dev.rowcall.Enqueued;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.JobQueue;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import java.util.Arrays;
import java.util.List;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** A schedule starts it each night. It fans out to one job for each status, and a last job joins their results. */
@Component
class NightlyReport implements JobHandler<Void> {

    static final JobQueue<Order.Status> PARTS = JobQueue.of("report-parts", Order.Status.class);
    static final JobQueue<String> TOTALS = JobQueue.of("report-totals", String.class);

    record Total(Order.Status status, long cents) {}

    private final Jobs jobs;

    NightlyReport(Jobs jobs) {
        this.jobs = jobs;
    }

    @Override
    public String queue() {
        return "reports";
    }

    /** The whole graph commits with this job's completion, so a retry cannot make a second one. */
    @Override
    @Transactional
    public void handle(Job<Void> job) {
        List<Enqueued> parts = jobs.enqueueAll(Arrays.stream(Order.Status.values())
                .map(status -> NewJob.of(PARTS, status))
                .toList());
        jobs.enqueue(NewJob.of(TOTALS, "Orders as of " + job.headers().getOrDefault("rowcall-tick", "now"))
                .after(parts.stream().map(Enqueued::id).toList()));
    }

    @Component
    static class Part implements JobHandler<Order.Status> {
        private final Orders orders;

        Part(Orders orders) {
            this.orders = orders;
        }

        @Override
        public String queue() {
            return PARTS.name();
        }

        @Override
        public void handle(Job<Order.Status> job) {
            job.result(new Total(job.payload(), orders.centsWith(job.payload())));
        }
    }

    @Component
    static class Join implements JobHandler<String> {
        @Override
        public String queue() {
            return TOTALS.name();
        }

        @Override
        public void handle(Job<String> job) {
            LoggerFactory.getLogger(NightlyReport.class)
                    .info(
                            "{}: {}",
                            job.payload(),
                            job.parentResults(Total.class).values());
        }
    }
}
