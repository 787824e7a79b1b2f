package dev.rowcall.internal.consumer;

/** This process cannot take the request now. Another replica may, or this replica a moment later. */
public final class UnavailableException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    UnavailableException(String message) {
        super(message, null, false, false);
    }

    static UnavailableException outOfRoom() {
        return new UnavailableException(
                "This replica holds as many bytes of requests and answers as rowcall.http.max-in-flight allows, so nothing was done. Try again, or give it more heap.");
    }

    static UnavailableException notRunning() {
        return new UnavailableException("This replica is starting or shutting down. Try again.");
    }
}
