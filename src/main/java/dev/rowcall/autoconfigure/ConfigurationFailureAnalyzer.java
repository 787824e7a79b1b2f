package dev.rowcall.autoconfigure;

import dev.rowcall.internal.config.ConfigurationException;
import java.util.stream.Collectors;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;

/** Shows why Rowcall cannot start as a list of problems, in place of a stack trace. */
final class ConfigurationFailureAnalyzer extends AbstractFailureAnalyzer<ConfigurationException> implements Ordered {

    @Override
    protected FailureAnalysis analyze(Throwable failure, ConfigurationException cause) {
        String problems = String.valueOf(cause.getMessage())
                .lines()
                .map(problem -> "    - " + problem)
                .collect(Collectors.joining("\n"));
        return new FailureAnalysis(
                "Rowcall cannot start:\n\n" + problems, "Fix these problems and start again.", cause);
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
