package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.ByteBudget;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.DeferredResultProcessingInterceptor;
import org.springframework.web.context.request.async.WebAsyncUtils;

/** A request that waits without holding a thread, and can detect that its client has disconnected. */
public final class LongPoll {
    private static final Duration MAX_WAIT = Duration.ofSeconds(60);

    /** Every wait ends by itself. This extra time only matters if the database does not respond to the last query. */
    private static final Duration GRACE = Duration.ofSeconds(60);

    private final HttpServletRequest request;
    private final Duration waitTime;
    private final RequestBytes requestBytes;
    private @Nullable Probe probe;

    public LongPoll(HttpServletRequest request, @Nullable Duration wait) {
        this.request = request;
        this.waitTime = requireNonNullElse(wait, Duration.ZERO);
        this.requestBytes = RequestBytes.of(request);
        // The body has been read and dropped, so a waiting request needs none of the budget.
        requestBytes.share().resize(0);
        if (!request.isAsyncSupported()) {
            throw new ApiException(
                    HttpStatus.INTERNAL_SERVER_ERROR,
                    "One of this application's servlet filters does not support asynchronous requests. Set its asyncSupported to true.");
        }
        if (waitTime.compareTo(MAX_WAIT) > 0) {
            throw new ValidationException(
                    "wait", "is " + Durations.format(waitTime) + "; it must be 60s at most. A bare number is seconds.");
        }
    }

    Duration waitTime() {
        return waitTime;
    }

    /** Returns the share of the budget that the response counts against until it has been sent. */
    public ByteBudget.Share share() {
        return requestBytes.share();
    }

    /** Responds when the future completes, and cancels the future if the request ends first. */
    public <T, R> DeferredResult<R> answer(CompletableFuture<T> future, Function<T, R> view) {
        Duration timeout = waitTime.plus(GRACE);
        if (waitsOnItsOwnSocket() && isOnJetty()) {
            JettySocket.extendIdleTimeout(request, timeout);
        }
        DeferredResult<R> result = new DeferredResult<>(timeout.toMillis());
        requestBytes.keepShareOpen();
        result.onCompletion(() -> {
            share().close();
            setProbe(null);
            future.cancel(false);
        });
        var unused = future.thenApply(view).whenComplete((value, thrown) -> {
            setProbe(null);
            if (thrown == null) {
                result.setResult(value);
            } else {
                result.setErrorResult(requireNonNullElse(thrown.getCause(), thrown));
            }
        });
        return result;
    }

    /** Makes {@link #hasHungUp} check the socket, because no server reports a disconnect while a request waits. */
    public void watchSocket() {
        WebAsyncUtils.getAsyncManager(request)
                .registerDeferredResultInterceptors(new DeferredResultProcessingInterceptor() {
                    @Override
                    public <T> void preProcess(NativeWebRequest started, DeferredResult<T> result) throws IOException {
                        if (waitsOnItsOwnSocket() && !result.isSetOrExpired()) {
                            setProbe(isOnJetty() ? JettySocket.probe(request) : tomcatProbe());
                        }
                    }
                });
    }

    public synchronized boolean hasHungUp() {
        try {
            return probe != null && probe.isClosed();
        } catch (IOException e) {
            return true;
        }
    }

    private boolean waitsOnItsOwnSocket() {
        return !waitTime.isZero() && request.getProtocol().startsWith("HTTP/1");
    }

    private boolean isOnJetty() {
        return request.getServletContext().getServerInfo().startsWith("jetty");
    }

    private synchronized void setProbe(@Nullable Probe socket) {
        probe = socket;
    }

    /**
     * Once a listener is set, Tomcat reads the socket to report what is available, and counts end-of-stream as a byte.
     */
    private Probe tomcatProbe() throws IOException {
        ServletInputStream input = request.getInputStream();
        input.setReadListener(new ReadListener() {
            @Override
            public void onDataAvailable() {}

            @Override
            public void onAllDataRead() {}

            @Override
            public void onError(Throwable thrown) {}
        });
        return () -> input.available() > 0;
    }

    /** Checks a socket without blocking. */
    interface Probe {
        boolean isClosed() throws IOException;
    }
}
