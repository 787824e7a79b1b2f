package dev.rowcall.autoconfigure;

import dev.rowcall.internal.config.ConfigurationException;
import java.util.stream.Collectors;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;

/** Shows why Rowcall would not start as a list of faults, in place of a stack trace. */
final class ConfigurationFailureAnalyzer extends AbstractFailureAnalyzer<ConfigurationException> implements Ordered {

    @Override
    protected FailureAnalysis analyze(Throwable failure, ConfigurationException refusal) {
        String faults = String.valueOf(refusal.getMessage())
                .lines()
                .map(fault -> "    - " + fault)
                .collect(Collectors.joining("\n"));
        return new FailureAnalysis(
                "Rowcall cannot start:\n\n" + faults, "Mend each of these and start again.", refusal);
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
