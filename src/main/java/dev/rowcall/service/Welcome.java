package dev.rowcall.service;

import dev.rowcall.internal.config.PropertyReader;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.core.env.Environment;

/** Logs the console's address and some requests to try, once the service is ready. */
final class Welcome implements ApplicationListener<ApplicationReadyEvent> {

    @Override
    public void onApplicationEvent(ApplicationReadyEvent event) {
        Environment environment = event.getApplicationContext().getEnvironment();
        String base = "http://localhost:" + environment.getProperty("local.server.port")
                + environment.getProperty("server.servlet.context-path", "");
        String curl = PropertyReader.read(environment).http().keys().isEmpty()
                ? "curl "
                : "curl -H \"Authorization: Bearer $SECRET\" ";
        LoggerFactory.getLogger(Welcome.class).info("""
                Rowcall is ready. The console is at %3$s/console

                        Send a job, follow it by its id, and see the queues:

                    %1$s/v1/queues/greetings/jobs -d '{"payload": {"name": "Ada"}}'
                    %1$s/v1/jobs/<id>
                    %1$s/v1/queues
                %2$s""".formatted(
                        curl + base,
                        environment.matchesProfiles("demo")
                                ? ""
                                : "\nThe job will wait for a worker. To have one here, start with --spring.profiles.active=demo.\n",
                        base));
    }
}
