package dev.rowcall.internal.sqs;

import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.runtime.FailureLog;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.http.HttpHeaders;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Turns every exception into an SQS error response. */
@RestControllerAdvice
final class SqsErrorHandler {

    private final FailureLog failureLog;

    SqsErrorHandler(FailureLog failureLog) {
        this.failureLog = failureLog;
    }

    static void setRequestId(HttpServletResponse response) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        response.setHeader("x-amzn-RequestId", new UUID(random.nextLong(), random.nextLong()).toString());
    }

    @ExceptionHandler(IOException.class)
    void handleDisconnect(HttpServletResponse response) {
        ApiException.answerBrokenCall(response);
    }

    @ExceptionHandler
    Map<String, String> handle(Exception failure, HttpServletResponse response) {
        SqsError.SqsException exception;
        if (failure instanceof SqsError.SqsException sqsException) {
            exception = sqsException;
        } else {
            ErrorResponse httpError = ApiException.of(failure, failureLog);
            httpError.getHeaders().toSingleValueMap().forEach(response::setHeader);
            exception = translate(httpError);
        }
        setRequestId(response);
        response.setStatus(exception.error.status);
        response.setHeader(
                "x-amzn-query-error", exception.error.code + (exception.error.status < 500 ? ";Sender" : ";Receiver"));
        if (exception.serverTime != null) {
            response.setDateHeader(HttpHeaders.DATE, exception.serverTime.toEpochMilli());
        }
        return Map.of("__type", exception.error.type, "message", String.valueOf(exception.getMessage()));
    }

    private static SqsError.SqsException translate(ErrorResponse httpError) {
        SqsError error = switch (httpError.getStatusCode().value()) {
            case 403 -> SqsError.ACCESS_DENIED;
            case 429 -> SqsError.THROTTLED;
            case 500 -> SqsError.INTERNAL;
            case 503 -> SqsError.UNAVAILABLE;
            default -> SqsError.INVALID_PARAMETER;
        };
        return error.because(String.valueOf(httpError.getBody().getDetail()));
    }
}
