package dev.rowcall.autoconfigure;

import java.util.Map;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;

/** Shows the job beside the level in a handler's log lines. Other lines, and a pattern of the host's, stay as they are. */
final class JobLogPattern implements EnvironmentPostProcessor {

    private static final String LEVEL = "logging.pattern.level";

    /** The keys are those that a worker puts into the MDC. Outside a handler they are empty, and all of it is left out. */
    private static final String PATTERN =
            "%5p%replace( [job %X{jobId} on %X{jobQueue} attempt %X{jobAttempt}]){'^ .job  .*',''}";

    @Override
    public void postProcessEnvironment(ConfigurableEnvironment environment, SpringApplication application) {
        boolean isLogback = ClassUtils.isPresent("ch.qos.logback.classic.LoggerContext", application.getClassLoader());
        if (isLogback && !environment.containsProperty(LEVEL)) {
            environment
                    .getPropertySources()
                    .addLast(new MapPropertySource("rowcallLogPattern", Map.of(LEVEL, PATTERN)));
        }
    }
}
