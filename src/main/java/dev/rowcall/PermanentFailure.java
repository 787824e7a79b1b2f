package dev.rowcall;

import org.jspecify.annotations.Nullable;

/**
 * Thrown by a handler to fail its job at once, however many attempts are left. It has the same effect when it is the
 * cause of another exception.
 */
public class PermanentFailure extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public PermanentFailure(String message) {
        super(message);
    }

    public PermanentFailure(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
