package dev.rowcall;

import org.jspecify.annotations.Nullable;

/** Thrown by a handler to fail its job at once, whatever attempts are left. It counts as another's cause too. */
public class PermanentFailure extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public PermanentFailure(String message) {
        super(message);
    }

    public PermanentFailure(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
