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
 * Logs wrong secrets and signatures, and holds their answers back, with no thread. It keeps nothing by address or key and
 * never delays a right secret, so a stranger can lock nobody out, not even from behind the same proxy.
 */
public final class FailedLoginThrottle {
    private static final int LOGGED_EACH_MINUTE = 5;

    /** Each wrong guess of a minute waits this much longer than the one before, up to the longest. */
    private static final long STEP_MILLIS = 100;

    private static final long LONGEST_MILLIS = 1000;

    /** Added for each answer that is held already, so that guessing in parallel gains little. */
    private static final long IN_LINE_MILLIS = 25;

    /** Each costs a connection, and in Tomcat its buffers. */
    private static final int MOST_HELD = 128;

    private final AtomicInteger held = new AtomicInteger();
    private final AtomicLong thisMinute = new AtomicLong();

    public void answer(
            BadCredentialsException guess, HttpServletRequest request, HttpServletResponse response, Writer writer)
            throws IOException {
        long count = log(request);
        int ahead = held.getAndIncrement();
        boolean holds = false;
        try {
            if (ahead >= MOST_HELD || !request.isAsyncSupported()) {
                response.setHeader(HttpHeaders.CONNECTION, "close");
                writer.write(
                        ahead < MOST_HELD
                                ? guess.refusal
                                : new ApiException(
                                        HttpStatus.TOO_MANY_REQUESTS,
                                        "The secret is wrong, as many others have been. Check it before you try again."),
                        response);
                return;
            }
            ContentCachingResponseWrapper answer = new ContentCachingResponseWrapper(response);
            writer.write(guess.refusal, answer);
            AsyncContext waiting = request.startAsync();
            // It ends by itself.
            waiting.setTimeout(0);
            holds = true;
            after(Math.min(count * STEP_MILLIS, LONGEST_MILLIS) + ahead * IN_LINE_MILLIS, () -> {
                held.decrementAndGet();
                waiting.start(() -> send(answer, waiting));
            });
        } finally {
            if (!holds) {
                held.decrementAndGet();
            }
        }
    }

    private static void send(ContentCachingResponseWrapper answer, AsyncContext waiting) {
        try {
            answer.copyBodyToResponse();
        } catch (IOException e) {
            AuditLog.LOG.debug("The caller with a wrong secret has gone", e);
        } finally {
            waiting.complete();
        }
    }

    /** Returns the number of wrong guesses in this minute. Only the servlet's own path is logged: the rest could hold the guess. */
    private long log(HttpServletRequest request) {
        long count = thisMinute.incrementAndGet();
        String route = request.getHttpServletMapping().getMappingMatch() == MappingMatch.PATH
                ? request.getServletPath()
                : "Actuator";
        if (count <= LOGGED_EACH_MINUTE) {
            AuditLog.LOG.warn("Someone at {} showed a wrong secret to {}", AuditLog.address(request), route);
        }
        if (count == 1) {
            after(TimeUnit.MINUTES.toMillis(1), () -> {
                long unlogged = thisMinute.getAndSet(0) - LOGGED_EACH_MINUTE;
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

    /** Writes a refusal in the form of its route. */
    public interface Writer {
        void write(RuntimeException refusal, HttpServletResponse response) throws IOException;
    }
}
