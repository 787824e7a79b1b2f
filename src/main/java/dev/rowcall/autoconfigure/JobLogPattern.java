package dev.rowcall.autoconfigure;

import java.util.Map;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;

/**
 * Adds the job's id, queue and attempt after the level in a handler's log lines. Other log lines are unchanged, and an
 * application's own {@code logging.pattern.level} takes precedence.
 */
final class JobLogPattern implements EnvironmentPostProcessor {

    private static final String LEVEL = "logging.pattern.level";

    /**
     * A worker puts these keys into the MDC. Outside a handler they are empty, and the pattern prints only the level.
     */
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
