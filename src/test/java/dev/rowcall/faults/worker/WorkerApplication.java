package dev.rowcall.faults.worker;

import dev.rowcall.BatchJobHandler;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.Jobs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.JsonNode;

/** An application with Rowcall in it, as a team would write one. It runs in a process of its own until its input ends. */
@EnableAutoConfiguration
@Import(Controls.class)
public class WorkerApplication {
    public static final int HALTED = 99;
    public static final int LEASE_SECONDS = 5;
    public static final String SECRET = "secret-of-the-fault-suite";

    /** No key keeps a row from being written twice. That is Rowcall's job. */
    public static final String TABLES = """
        CREATE TABLE produced (serial bigint, job_id bigint);
        CREATE TABLE ledger (job_id bigint, run_began bigint);
        CREATE TABLE heard (queue text, about bigint, error text);
        """ + Flow.TABLES;

    /** False under the jar of the last release. */
    private static final boolean HAS_LISTENERS = ClassUtils.isPresent("dev.rowcall.FailedJob", null);

    private static final List<String> PROPERTIES = List.of(
            "spring.main.banner-mode=off",
            "server.address=127.0.0.1",
            "server.shutdown=immediate",
            "spring.datasource.hikari.maximum-pool-size=16",
            "spring.datasource.hikari.connection-timeout=2000",
            "spring.datasource.hikari.validation-timeout=500",
            "management.endpoints.web.exposure.include=health,prometheus",
            "management.endpoint.health.show-details=always",
            "management.health.db.enabled=false",
            "logging.exception-conversion-word=%ex{2}",
            "rowcall.worker.lease=" + LEASE_SECONDS + "s",
            "rowcall.http.enabled=true",
            "rowcall.http.keys.suite.secret=" + SECRET,
            "rowcall.http.keys.suite.scopes=produce,consume,read,admin",
            "rowcall.defaults.backoff=50ms",
            "rowcall.defaults.max-backoff=1s",
            "rowcall.defaults.timeout=10s");

    public static void main(String[] arguments) throws IOException {
        SpringApplicationBuilder application = new SpringApplicationBuilder(WorkerApplication.class);
        if (HAS_LISTENERS) {
            application
                    .sources(Listeners.class, Flows.class)
                    .properties(Listeners.PROPERTIES.toArray(String[]::new))
                    .properties(Flows.PROPERTIES.toArray(String[]::new));
        }
        application
                .properties(Stream.concat(
                                PROPERTIES.stream(), Stream.of(Station.values()).flatMap(Station::properties))
                        .toArray(String[]::new))
                .initializers((GenericApplicationContext beans) ->
                        Stream.of(Station.values()).forEach(station -> addHandler(beans, station)))
                .run(arguments);
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    @Bean
    Work work(Environment environment, JdbcTemplate jdbc, Jobs jobs) throws IOException {
        Path folder = Path.of(environment.getRequiredProperty("journals"));
        return new Work(new Journal(folder), folder.resolve(Task.RELEASE), jdbc, jobs);
    }

    private static void addHandler(GenericApplicationContext beans, Station station) {
        Class<?> type = switch (station.style()) {
            case TRANSACTIONAL ->
                station == Station.CODES && HAS_LISTENERS ? Listeners.Hooked.class : InTransaction.class;
            case BATCH -> Batch.class;
            case PLAIN, COMPLETES_WITH -> Plain.class;
            case OVER_HTTP -> null;
        };
        if (type != null) {
            beans.registerBean(
                    station.queue(),
                    type,
                    bean -> bean.getConstructorArgumentValues().addIndexedArgumentValue(0, station));
        }
    }

    record Plain(Station station, Work work) implements JobHandler<JsonNode> {
        @Override
        public String queue() {
            return station.queue();
        }

        @Override
        public void handle(Job<JsonNode> job) throws InterruptedException {
            long began = work.perform(List.of(job), false);
            if (station.writesLedger()) {
                job.completeWith(() -> work.write(List.of(job), began));
            }
        }
    }

    /** Not a record, which Spring could not proxy. */
    static class Writing {
        final Station station;
        final Work work;

        Writing(Station station, Work work) {
            this.station = station;
            this.work = work;
        }

        public String queue() {
            return station.queue();
        }
    }

    static class InTransaction extends Writing implements JobHandler<JsonNode> {
        InTransaction(Station station, Work work) {
            super(station, work);
        }

        @Override
        @Transactional
        public void handle(Job<JsonNode> job) throws InterruptedException {
            work.perform(List.of(job), true);
        }
    }

    static class Batch extends Writing implements BatchJobHandler<JsonNode> {
        Batch(Station station, Work work) {
            super(station, work);
        }

        @Override
        @Transactional
        public void handle(List<Job<JsonNode>> jobs) throws InterruptedException {
            work.perform(jobs, true);
        }
    }
}
