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

/** A request that waits with no thread, and can tell whether its caller is still there. */
public final class LongPoll {
    private static final Duration LONGEST = Duration.ofSeconds(60);

    /** Every wait ends by itself. This is for a database that does not answer the last look. */
    private static final Duration OVERTIME = Duration.ofSeconds(60);

    private final HttpServletRequest request;
    private final Duration length;
    private final RequestBytes inFlight;
    private @Nullable Probe probe;

    public LongPoll(HttpServletRequest request, @Nullable Duration wait) {
        this.request = request;
        this.length = requireNonNullElse(wait, Duration.ZERO);
        this.inFlight = RequestBytes.of(request);
        // Its body has been read and dropped, and a call that waits holds none of the budget.
        inFlight.share().resize(0);
        if (!request.isAsyncSupported()) {
            throw new ApiException(
                    HttpStatus.INTERNAL_SERVER_ERROR,
                    "One of this application's servlet filters does not support asynchronous requests. Set its asyncSupported to true.");
        }
        if (length.compareTo(LONGEST) > 0) {
            throw new ValidationException(
                    "wait", "is " + Durations.format(length) + "; it must be 60s at most. A bare number is seconds.");
        }
    }

    Duration length() {
        return length;
    }

    /** What the answer counts against, until it has been sent. */
    public ByteBudget.Share share() {
        return inFlight.share();
    }

    /** Answers when the future completes, and cancels it if the request ends first. */
    public <T, R> DeferredResult<R> answer(CompletableFuture<T> future, Function<T, R> view) {
        Duration limit = length.plus(OVERTIME);
        if (waitsOnItsOwnSocket() && isOnJetty()) {
            JettySocket.allowSilence(request, limit);
        }
        DeferredResult<R> answer = new DeferredResult<>(limit.toMillis());
        inFlight.handOver();
        answer.onCompletion(() -> {
            share().close();
            watch(null);
            future.cancel(false);
        });
        var unused = future.thenApply(view).whenComplete((value, thrown) -> {
            watch(null);
            if (thrown == null) {
                answer.setResult(value);
            } else {
                answer.setErrorResult(requireNonNullElse(thrown.getCause(), thrown));
            }
        });
        return answer;
    }

    /** No server reports a hang-up while a request waits, so from now on {@link #hasHungUp} looks at the socket. */
    public void watchSocket() {
        WebAsyncUtils.getAsyncManager(request)
                .registerDeferredResultInterceptors(new DeferredResultProcessingInterceptor() {
                    @Override
                    public <T> void preProcess(NativeWebRequest started, DeferredResult<T> answer) throws IOException {
                        if (waitsOnItsOwnSocket() && !answer.isSetOrExpired()) {
                            watch(isOnJetty() ? JettySocket.probe(request) : tomcatProbe());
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
        return !length.isZero() && request.getProtocol().startsWith("HTTP/1");
    }

    private boolean isOnJetty() {
        return request.getServletContext().getServerInfo().startsWith("jetty");
    }

    private synchronized void watch(@Nullable Probe socket) {
        probe = socket;
    }

    /** With a listener set, Tomcat reads the socket to say what is available, and counts its end as a byte. */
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

    /** Looks at a socket without waiting. */
    interface Probe {
        boolean isClosed() throws IOException;
    }
}
