package dev.rowcall.autoconfigure;

import dev.rowcall.internal.worker.JobLogContext;
import java.util.Map;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;

/** Shows the job beside the level in a handler's log lines. Other lines, and a pattern of the host's, stay as they are. */
final class JobLogPattern implements EnvironmentPostProcessor {

    private static final String LEVEL = "logging.pattern.level";

    @Override
    public void postProcessEnvironment(ConfigurableEnvironment environment, SpringApplication application) {
        boolean isLogback = ClassUtils.isPresent("ch.qos.logback.classic.LoggerContext", application.getClassLoader());
        if (isLogback && !environment.containsProperty(LEVEL)) {
            environment
                    .getPropertySources()
                    .addLast(new MapPropertySource("rowcallLogPattern", Map.of(LEVEL, "%5p" + JobLogContext.PATTERN)));
        }
    }
}
