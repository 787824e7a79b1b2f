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

/** Counts one request's body and answer against the {@link ByteBudget}, until the request has been answered. */
public final class RequestBytes implements AutoCloseable {
    private static final String ATTRIBUTE = "dev.rowcall.inFlight";

    private final HttpServletRequest request;
    private final ByteBudget budget;
    private final ByteBudget.Share share;
    private boolean readsBody;
    private boolean handedOver;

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

    /** Counts bytes as they arrive, so a length that is only declared holds nothing, and a chunked body needs none. */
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

    /** The same response, which fails when its client reads so slowly that others are held up. */
    HttpServletResponse paced(HttpServletResponse response) {
        ClientPace pace = new ClientPace(budget);
        return new HttpServletResponseWrapper(response) {
            @Override
            public ServletOutputStream getOutputStream() throws IOException {
                return pace.watch(super.getOutputStream());
            }
        };
    }

    /** For a request that is answered after its thread has left. The caller must close the share then. */
    void handOver() {
        handedOver = true;
    }

    /** Frees the share and reads the body to its end. A client that is still sending would see a reset, and no refusal. */
    void discardBody() throws IOException {
        share.close();
        if (readsBody) {
            long unused = request.getInputStream().skip(Arguments.MAX_BODY_BYTES);
        }
    }

    @Override
    public void close() {
        if (!handedOver) {
            share.close();
        }
    }
}
