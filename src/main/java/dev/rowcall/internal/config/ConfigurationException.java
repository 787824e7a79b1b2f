package dev.rowcall.internal.config;

import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Stops the application's start. Each line of the message names a value, what is wrong with it, and the remedy. */
public final class ConfigurationException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public ConfigurationException(String problem, @Nullable Throwable cause) {
        super(problem, cause);
    }

    public ConfigurationException(String problem) {
        super(problem);
    }

    public static void ifAny(Collection<String> problems) {
        if (!problems.isEmpty()) {
            throw new ConfigurationException(String.join("\n", problems));
        }
    }
}
