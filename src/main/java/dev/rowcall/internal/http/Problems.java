package dev.rowcall.internal.http;

import dev.rowcall.internal.consumer.Unavailable;
import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.wakeup.Troubles;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.TransactionException;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.async.AsyncRequestTimeoutException;

/** Turns every failure into an RFC 9457 problem, with no stack trace. */
@RestControllerAdvice
final class Problems {

    private final Troubles troubles;

    Problems(Troubles troubles) {
        this.troubles = troubles;
    }

    /** The caller has gone, and nobody could read an answer. */
    @ExceptionHandler(IOException.class)
    void hungUp(HttpServletResponse response) {
        response.setStatus(HttpServletResponse.SC_BAD_REQUEST);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> answer(Exception failure) {
        if (failure instanceof AsyncRequestTimeoutException) {
            return tryAgain("The database did not answer in time. Try again.");
        }
        if (failure instanceof ErrorResponse refusal) {
            return problem(refusal.getBody()).headers(refusal.getHeaders()).body(refusal.getBody());
        }
        if (failure instanceof BadInput input) {
            ProblemDetail body = ProblemDetail.forStatusAndDetail(
                    input.isTooLarge() ? HttpStatus.CONTENT_TOO_LARGE : HttpStatus.BAD_REQUEST, input.getMessage());
            body.setProperty("field", input.field());
            return problem(body).body(body);
        }
        if (failure instanceof Unavailable) {
            return tryAgain(failure.getMessage());
        }
        troubles.report("The HTTP API", failure);
        if (failure instanceof DataAccessException || failure instanceof TransactionException) {
            return tryAgain("The database is not available. Try again.");
        }
        ProblemDetail body =
                ProblemDetail.forStatusAndDetail(HttpStatus.INTERNAL_SERVER_ERROR, "Rowcall failed. Its log says why.");
        return problem(body).body(body);
    }

    private static ResponseEntity<ProblemDetail> tryAgain(@Nullable String detail) {
        ProblemDetail body = ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, detail);
        return problem(body).header(HttpHeaders.RETRY_AFTER, "2").body(body);
    }

    private static ResponseEntity.BodyBuilder problem(ProblemDetail body) {
        return ResponseEntity.status(body.getStatus()).contentType(MediaType.APPLICATION_PROBLEM_JSON);
    }
}
