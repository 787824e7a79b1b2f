package host;

import dev.rowcall.ApplicationEventHandler;
import dev.rowcall.FailedJob;
import dev.rowcall.Job;
import dev.rowcall.JobQuery;
import dev.rowcall.JobState;
import dev.rowcall.Jobs;
import dev.rowcall.PermanentFailure;
import java.time.Instant;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Takes an event through a transactional handler and its hook, on whichever Spring Boot it is started with. */
@SpringBootApplication
public class Host {
    interface Event {}

    record Placed(long order, Instant at) implements Event {}

    public static void main(String[] arguments) throws InterruptedException {
        try (ConfigurableApplicationContext context = SpringApplication.run(Host.class, arguments)) {
            context.publishEvent(new Placed(7, Instant.EPOCH));
            JobQuery hooks = JobQuery.all().queue("orders.on-failure").states(JobState.SUCCEEDED);
            while (context.getBean(Jobs.class).list(hooks).jobs().isEmpty()) {
                Thread.sleep(50);
            }
        }
    }

    @Component
    @Transactional
    static class Listener implements ApplicationEventHandler<Event> {
        @Override
        public String queue() {
            return "orders";
        }

        @Override
        public void handle(Job<Event> job) {
            throw new PermanentFailure("as planned");
        }

        @Override
        public void onFailure(FailedJob<Event> job) {
            System.out.println("The hook got " + job.payload());
        }
    }
}
