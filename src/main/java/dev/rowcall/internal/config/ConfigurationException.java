package dev.rowcall.internal.config;

import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Stops the start. Each fault names a value, what is wrong with it, and the remedy. */
public final class ConfigurationException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public ConfigurationException(String fault, @Nullable Throwable cause) {
        super(fault, cause);
    }

    public ConfigurationException(String fault) {
        super(fault);
    }

    public static void ifAny(Collection<String> faults) {
        if (!faults.isEmpty()) {
            throw new ConfigurationException(String.join("\n", faults));
        }
    }
}
