package dev.rowcall.internal.settings;

import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Stops the start. Each fault names a value, what is wrong with it, and the remedy. */
public final class StartRefused extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public StartRefused(String fault, @Nullable Throwable cause) {
        super(fault, cause);
    }

    public StartRefused(String fault) {
        super(fault);
    }

    public static void ifAny(Collection<String> faults) {
        if (!faults.isEmpty()) {
            throw new StartRefused(String.join("\n", faults));
        }
    }
}
