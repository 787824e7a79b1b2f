package dev.rowcall.service;

import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.Snooze;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Profile;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;
import tools.jackson.databind.JsonNode;

/** Example handlers and a trickle of work for them. */
@Configuration(proxyBeanMethods = false)
@Profile("demo")
@EnableScheduling
@Import({Demo.Greet.class, Demo.Charge.class, Demo.SendReceipt.class})
class Demo {

    private static final Logger LOG = LoggerFactory.getLogger(Demo.class);

    private final Jobs jobs;

    Demo(Jobs jobs) {
        this.jobs = jobs;
    }

    @Scheduled(initialDelay = 1, fixedDelay = 5, timeUnit = TimeUnit.SECONDS)
    void placeAnOrder() {
        jobs.enqueue("payments", new Payment(ThreadLocalRandom.current().nextInt(1000, 10_000)));
    }

    record Payment(int order) {}

    /** Takes any payload, so that a first try with curl works. */
    static class Greet implements JobHandler<JsonNode> {

        @Override
        public String queue() {
            return "greetings";
        }

        @Override
        public void handle(Job<JsonNode> job) {
            job.result(Map.of("greeting", "Hello, " + job.payload().path("name").stringValue("world") + '!'));
        }
    }

    /** Its receipt is enqueued exactly once, however often it is tried. */
    static class Charge implements JobHandler<Payment> {

        private final Jobs jobs;

        Charge(Jobs jobs) {
            this.jobs = jobs;
        }

        @Override
        public String queue() {
            return "payments";
        }

        @Override
        @Transactional
        public void handle(Job<Payment> job) {
            jobs.enqueue(NewJob.of("receipts", job.payload()).delay(Duration.ofSeconds(2)));
            if (ThreadLocalRandom.current().nextInt(4) == 0) {
                LOG.info("The bank is busy; this attempt and its receipt roll back");
                throw new Snooze(Duration.ofSeconds(3));
            }
            LOG.info("Charged");
        }
    }

    static class SendReceipt implements JobHandler<Payment> {

        @Override
        public String queue() {
            return "receipts";
        }

        @Override
        public void handle(Job<Payment> job) {
            LOG.info("Receipt sent");
        }
    }
}
