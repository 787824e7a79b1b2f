package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.UnavailableException;
import dev.rowcall.internal.runtime.FailureLog;
import dev.rowcall.internal.runtime.Outage;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.transaction.TransactionException;
import org.springframework.web.ErrorResponse;
import org.springframework.web.ErrorResponseException;
import org.springframework.web.context.request.async.AsyncRequestTimeoutException;

/** An error response: a status, and a message that says what to do about it. */
public final class ApiException extends ErrorResponseException {
    private static final long serialVersionUID = 1L;
    private static final String RETRY_SECONDS = "2";

    public ApiException(HttpStatus status, @Nullable String detail) {
        super(status, ProblemDetail.forStatusAndDetail(status, detail), null);
        if (status == HttpStatus.UNAUTHORIZED) {
            getHeaders().set(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
        } else if (status == HttpStatus.SERVICE_UNAVAILABLE || status == HttpStatus.TOO_MANY_REQUESTS) {
            getHeaders().set(HttpHeaders.RETRY_AFTER, RETRY_SECONDS);
        }
    }

    public static ApiException noQueue(String name) {
        return new ApiException(HttpStatus.NOT_FOUND, "No job, handler or setting names the queue '" + name + "'.");
    }

    public static ApiException noSchedule(String name) {
        return new ApiException(HttpStatus.NOT_FOUND, "There is no schedule '" + name + "' for this caller.");
    }

    /**
     * Sets the response for a request whose connection has failed, so that no body can be written. The client may still
     * be listening, as when the server is stopping, and must learn that it can try again.
     */
    public static void answerBrokenCall(HttpServletResponse response) {
        response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
        response.setHeader(HttpHeaders.RETRY_AFTER, RETRY_SECONDS);
    }

    /** Converts any failure to an error response, and logs those that the caller did not cause. */
    public static ErrorResponse of(Exception failure, FailureLog failureLog) {
        if (failure instanceof AsyncRequestTimeoutException) {
            return new ApiException(HttpStatus.SERVICE_UNAVAILABLE, "The database did not answer in time. Try again.");
        }
        if (failure instanceof ErrorResponse response) {
            return response;
        }
        if (failure instanceof ValidationException invalid) {
            ApiException error = new ApiException(
                    invalid.isTooLarge() ? HttpStatus.CONTENT_TOO_LARGE : HttpStatus.BAD_REQUEST, invalid.getMessage());
            error.getBody().setProperty("field", invalid.field());
            return error;
        }
        if (failure instanceof UnavailableException) {
            return new ApiException(HttpStatus.SERVICE_UNAVAILABLE, failure.getMessage());
        }
        failureLog.report("An HTTP request", failure);
        return failure instanceof DataAccessException || failure instanceof TransactionException
                ? new ApiException(HttpStatus.SERVICE_UNAVAILABLE, whyUnavailable(failure))
                : new ApiException(HttpStatus.INTERNAL_SERVER_ERROR, "Rowcall failed. Its log says why.");
    }

    private static String whyUnavailable(Exception failure) {
        return switch (Outage.of(failure)) {
            case DISK_FULL ->
                "The database's disk is full. Purge jobs that are no longer needed, or add disk space, and try again.";
            case READ_ONLY ->
                "The database is read-only. Try again when its failover is over. If there is none, point Rowcall at the primary,"
                        + " or check whether a full disk has made the database read-only.";
            case UNAVAILABLE -> "The database is not available. Try again.";
        };
    }
}
