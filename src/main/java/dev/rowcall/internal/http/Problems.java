package dev.rowcall.internal.http;

import dev.rowcall.internal.runtime.FailureLog;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Turns every failure into an RFC 9457 problem, with no stack trace. */
@RestControllerAdvice
final class Problems {

    private final FailureLog failureLog;

    Problems(FailureLog failureLog) {
        this.failureLog = failureLog;
    }

    @ExceptionHandler(IOException.class)
    void connectionFailed(HttpServletResponse response) {
        ApiException.answerBrokenCall(response);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> toProblem(Exception failure) {
        ErrorResponse error = ApiException.of(failure, failureLog);
        return ResponseEntity.status(error.getStatusCode())
                .contentType(MediaType.APPLICATION_PROBLEM_JSON)
                .headers(error.getHeaders())
                .body(error.getBody());
    }
}
