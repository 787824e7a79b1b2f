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

/** Turns every failure into the protocol's error. */
@RestControllerAdvice
final class SqsErrorHandler {

    private final FailureLog failureLog;

    SqsErrorHandler(FailureLog failureLog) {
        this.failureLog = failureLog;
    }

    static void identify(HttpServletResponse response) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        response.setHeader("x-amzn-RequestId", new UUID(random.nextLong(), random.nextLong()).toString());
    }

    @ExceptionHandler(IOException.class)
    void brokenOff(HttpServletResponse response) {
        ApiException.answerBrokenCall(response);
    }

    @ExceptionHandler
    Map<String, String> answer(Exception failure, HttpServletResponse response) {
        SqsError.Refused refused;
        if (failure instanceof SqsError.Refused own) {
            refused = own;
        } else {
            ErrorResponse refusal = ApiException.of(failure, failureLog);
            refusal.getHeaders().toSingleValueMap().forEach(response::setHeader);
            refused = translate(refusal);
        }
        identify(response);
        response.setStatus(refused.error.status);
        response.setHeader(
                "x-amzn-query-error", refused.error.code + (refused.error.status < 500 ? ";Sender" : ";Receiver"));
        if (refused.serverTime != null) {
            response.setDateHeader(HttpHeaders.DATE, refused.serverTime.toEpochMilli());
        }
        return Map.of("__type", refused.error.type, "message", String.valueOf(refused.getMessage()));
    }

    private static SqsError.Refused translate(ErrorResponse refusal) {
        SqsError error = switch (refusal.getStatusCode().value()) {
            case 403 -> SqsError.ACCESS_DENIED;
            case 429 -> SqsError.THROTTLED;
            case 500 -> SqsError.INTERNAL;
            case 503 -> SqsError.UNAVAILABLE;
            default -> SqsError.INVALID_PARAMETER;
        };
        return error.because(String.valueOf(refusal.getBody().getDetail()));
    }
}
