package dev.rowcall.internal.http;

import dev.rowcall.internal.consumer.ByteBudget;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.springframework.http.HttpStatus;

/** Counts one request's body and response against the {@link ByteBudget}, until the response has been sent. */
public final class RequestBytes implements AutoCloseable {
    private static final String ATTRIBUTE = "dev.rowcall.inFlight";

    private final HttpServletRequest request;
    private final ByteBudget budget;
    private final ByteBudget.Share share;
    private boolean readsBody;
    private boolean shareKeptOpen;

    RequestBytes(HttpServletRequest request, ByteBudget budget) {
        this.request = request;
        this.budget = budget;
        this.share = budget.share();
        request.setAttribute(ATTRIBUTE, this);
    }

    public static RequestBytes of(HttpServletRequest request) {
        return (RequestBytes) request.getAttribute(ATTRIBUTE);
    }

    public ByteBudget.Share share() {
        return share;
    }

    /**
     * Returns the body, counting bytes as they arrive. A declared length therefore reserves nothing, and a chunked body
     * needs none.
     */
    public InputStream body() throws IOException {
        readsBody = true;
        ClientPace pace = new ClientPace(budget);
        return new FilterInputStream(request.getInputStream()) {
            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                long start = System.nanoTime();
                int read = super.read(into, offset, length);
                if (read > 0 && pace.holdsOthersUp(read, start)) {
                    throw new ApiException(
                            HttpStatus.SERVICE_UNAVAILABLE,
                            "The body arrived at less than 256 KB a second while other requests needed its memory, so nothing was done. Try again, or send less at a time.");
                }
                share.take(Math.max(0, read));
                return read;
            }

            @Override
            public void close() {}
        };
    }

    /** Wraps the response so that writing fails if the client reads slowly enough to hold up other requests. */
    HttpServletResponse paced(HttpServletResponse response) {
        ClientPace pace = new ClientPace(budget);
        return new HttpServletResponseWrapper(response) {
            @Override
            public ServletOutputStream getOutputStream() throws IOException {
                return pace.watch(super.getOutputStream());
            }
        };
    }

    /**
     * Keeps the share open after the request's thread has left, for an asynchronous response. The caller must close the
     * share.
     */
    void keepShareOpen() {
        shareKeptOpen = true;
    }

    /**
     * Frees the share and reads the body to its end. Otherwise a client that is still sending would see a connection
     * reset in place of the error.
     */
    void discardBody() throws IOException {
        share.close();
        if (readsBody) {
            long unused = request.getInputStream().skip(Arguments.MAX_BODY_BYTES);
        }
    }

    @Override
    public void close() {
        if (!shareKeptOpen) {
            share.close();
        }
    }
}
