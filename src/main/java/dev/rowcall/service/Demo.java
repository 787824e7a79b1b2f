package dev.rowcall.service;

import dev.rowcall.Enqueued;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.Snooze;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Profile;
import org.springframework.context.annotation.PropertySource;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;
import tools.jackson.databind.JsonNode;

/** The {@code demo} profile: example handlers, and scheduled methods that enqueue a few jobs for them. */
@Configuration(proxyBeanMethods = false)
@Profile("demo")
@EnableScheduling
@PropertySource("classpath:dev/rowcall/service/demo.properties")
@Import({
    Demo.Greet.class,
    Demo.Charge.class,
    Demo.SendReceipt.class,
    Demo.CountStock.class,
    Demo.AddUpStock.class,
    Demo.CallWebhook.class
})
class Demo {

    private static final Logger LOG = LoggerFactory.getLogger(Demo.class);

    private final Jobs jobs;

    Demo(Jobs jobs) {
        this.jobs = jobs;
    }

    @Scheduled(initialDelay = 1, fixedDelay = 5, timeUnit = TimeUnit.SECONDS)
    void placeAnOrder() {
        int order = ThreadLocalRandom.current().nextInt(1000, 10_000);
        jobs.publish("orders", new Payment(order), job -> job.header("customer", "c-" + order % 7));
    }

    /** Enqueues two jobs of one group. The first uses up its attempts, so that the console has a failure to show. */
    @Scheduled(initialDelay = 8, timeUnit = TimeUnit.SECONDS)
    void greetANewShop() {
        Stream.of("shop.opened", "shop.verified")
                .forEach(event -> jobs.enqueue(NewJob.of("webhooks", Map.of("event", event))
                        .group("shop-17")
                        .unique(event)));
    }

    /** Enqueues a workflow: three counts that run in parallel, and their sum, which runs once all have succeeded. */
    @Scheduled(initialDelay = 2, fixedDelay = 30, timeUnit = TimeUnit.SECONDS)
    @Transactional
    void takeStock() {
        List<Enqueued> counts = jobs.enqueueAll(Stream.of("Lisbon", "Oslo", "Tallinn")
                .map(warehouse -> NewJob.of("stock.counts", warehouse))
                .toList());
        jobs.enqueue(NewJob.of("stock.totals", "all warehouses")
                .after(counts.stream().map(Enqueued::id).toList()));
    }

    record Payment(int order) {}

    static class CountStock implements JobHandler<String> {
        private static final int AISLES = 10;

        @Override
        public String queue() {
            return "stock.counts";
        }

        @Override
        public void handle(Job<String> job) throws InterruptedException {
            for (int aisle = 1; aisle <= AISLES; aisle++) {
                Thread.sleep(300);
                job.progress((double) aisle / AISLES, "aisle " + aisle + " in " + job.payload());
            }
            job.result(ThreadLocalRandom.current().nextInt(100, 1000));
        }
    }

    static class AddUpStock implements JobHandler<String> {
        @Override
        public String queue() {
            return "stock.totals";
        }

        @Override
        public void handle(Job<String> job) {
            Map<Long, Integer> counts = job.parentResults(Integer.class);
            job.result(counts.values().stream().mapToInt(Integer::intValue).sum());
            LOG.info("Stock added up from the jobs {}", counts.keySet());
        }
    }

    /** Accepts any payload, so that a first try with curl works. */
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

    /** Enqueues the receipt exactly once, however many attempts the charge takes. */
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

    /** Fails the first call to shop 17 until an operator retries it. Other calls time out now and then. */
    static class CallWebhook implements JobHandler<JsonNode> {
        private static final int MAX_ATTEMPTS = 2;

        @Override
        public String queue() {
            return "webhooks";
        }

        @Override
        public void handle(Job<JsonNode> job) throws IOException {
            if (job.payload().path("event").stringValue("").equals("shop.opened") && job.attempt() <= MAX_ATTEMPTS) {
                throw new ConnectException("shop-17.example refused the connection");
            }
            if (job.attempt() == 1 && ThreadLocalRandom.current().nextInt(10) == 0) {
                throw new SocketTimeoutException("No answer within 5 s");
            }
            job.result(Map.of("status", 204));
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
