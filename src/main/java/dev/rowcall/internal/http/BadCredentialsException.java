package dev.rowcall.internal.http;

/** A request that has shown a wrong secret or signature. {@link FailedLoginThrottle} logs it, and gives it its refusal late. */
public final class BadCredentialsException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final RuntimeException refusal;

    public BadCredentialsException(RuntimeException refusal) {
        super(null, null, false, false);
        this.refusal = refusal;
    }
}
