package dev.rowcall.internal.http;

/** Thrown for a wrong secret or signature. {@link FailedLoginThrottle} logs it, and delays the error response. */
public final class BadCredentialsException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The error to send, in the form of the request's protocol. */
    final RuntimeException error;

    public BadCredentialsException(RuntimeException error) {
        super(null, null, false, false);
        this.error = error;
    }
}
