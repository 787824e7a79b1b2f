package dev.rowcall.internal.http;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.MappingMatch;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.util.ContentCachingResponseWrapper;

/**
 * Logs wrong secrets and signatures, and delays their responses without holding a thread. The throttle keeps no state
 * by address or key and never delays a correct secret, so a stranger cannot lock anyone out, even from behind the same
 * proxy.
 */
public final class FailedLoginThrottle {
    private static final int LOGGED_EACH_MINUTE = 5;

    /** Each failure in a minute is delayed this much longer than the one before, up to the maximum. */
    private static final long STEP_MILLIS = 100;

    private static final long MAX_DELAY_MILLIS = 1000;

    /** The extra delay for each response that is already waiting, so that guessing in parallel gains little. */
    private static final long MILLIS_PER_WAITING_RESPONSE = 25;

    /** Each delayed response holds a connection, and in Tomcat its buffers. */
    private static final int MAX_WAITING_RESPONSES = 128;

    private final AtomicInteger waitingResponses = new AtomicInteger();
    private final AtomicLong failuresThisMinute = new AtomicLong();

    public void answer(
            BadCredentialsException failure, HttpServletRequest request, HttpServletResponse response, Writer writer)
            throws IOException {
        long count = log(request);
        int ahead = waitingResponses.getAndIncrement();
        boolean delayed = false;
        try {
            if (ahead >= MAX_WAITING_RESPONSES || !request.isAsyncSupported()) {
                response.setHeader(HttpHeaders.CONNECTION, "close");
                writer.write(
                        ahead < MAX_WAITING_RESPONSES
                                ? failure.error
                                : new ApiException(
                                        HttpStatus.TOO_MANY_REQUESTS,
                                        "The secret is wrong, as many others have been. Check it before you try again."),
                        response);
                return;
            }
            ContentCachingResponseWrapper buffered = new ContentCachingResponseWrapper(response);
            writer.write(failure.error, buffered);
            AsyncContext async = request.startAsync();
            // The delay below always completes the request, so it needs no timeout.
            async.setTimeout(0);
            delayed = true;
            after(Math.min(count * STEP_MILLIS, MAX_DELAY_MILLIS) + ahead * MILLIS_PER_WAITING_RESPONSE, () -> {
                waitingResponses.decrementAndGet();
                async.start(() -> send(buffered, async));
            });
        } finally {
            if (!delayed) {
                waitingResponses.decrementAndGet();
            }
        }
    }

    private static void send(ContentCachingResponseWrapper buffered, AsyncContext async) {
        try {
            buffered.copyBodyToResponse();
        } catch (IOException e) {
            AuditLog.LOG.debug("The caller with a wrong secret has gone", e);
        } finally {
            async.complete();
        }
    }

    /**
     * Logs a failure, and returns the number of failures in this minute. Only the servlet's own path is logged, because
     * the rest of the path could hold the secret.
     */
    private long log(HttpServletRequest request) {
        long count = failuresThisMinute.incrementAndGet();
        String route = request.getHttpServletMapping().getMappingMatch() == MappingMatch.PATH
                ? request.getServletPath()
                : "Actuator";
        if (count <= LOGGED_EACH_MINUTE) {
            AuditLog.LOG.warn("Someone at {} showed a wrong secret to {}", AuditLog.address(request), route);
        }
        if (count == 1) {
            after(TimeUnit.MINUTES.toMillis(1), () -> {
                long unlogged = failuresThisMinute.getAndSet(0) - LOGGED_EACH_MINUTE;
                if (unlogged > 0) {
                    AuditLog.LOG.warn(
                            "Wrong secrets were shown to {} another {} times in the last minute", route, unlogged);
                }
            });
        }
        return count;
    }

    private static void after(long millis, Runnable task) {
        CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, Runnable::run)
                .execute(task);
    }

    /** Writes an error response in the form of the request's protocol. */
    public interface Writer {
        void write(RuntimeException error, HttpServletResponse response) throws IOException;
    }
}
