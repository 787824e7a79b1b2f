package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.runtime.FailureLog;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Turns every failure into a page that says what to do, with no stack trace. */
@RestControllerAdvice
final class ErrorPages {
    private final ConsoleAuthInterceptor door;
    private final SignInPages signIn;
    private final FailureLog failureLog;

    ErrorPages(ConsoleAuthInterceptor door, SignInPages signIn, FailureLog failureLog) {
        this.door = door;
        this.signIn = signIn;
        this.failureLog = failureLog;
    }

    @ExceptionHandler
    @Nullable
    ResponseEntity<byte[]> answer(Exception failure, HttpServletRequest request) {
        if (failure instanceof IOException) {
            // The browser has gone.
            return null;
        }
        PageContext visit = door.visit(request);
        ErrorResponse refusal = ApiException.of(failure, failureLog);
        if (refusal.getStatusCode() == HttpStatus.UNAUTHORIZED) {
            return signIn.ask(
                    visit,
                    requireNonNullElse(
                            refusal.getBody().getDetail(),
                            visit.isPost() ? "Nothing was changed, because you are not signed in." : ""));
        }
        ProblemDetail problem = refusal.getBody();
        ResponseEntity<byte[]> page = PageRenderer.page(
                refusal.getStatusCode(),
                visit,
                "error",
                new ErrorPage(String.valueOf(problem.getTitle()), requireNonNullElse(problem.getDetail(), "")));
        return ResponseEntity.status(page.getStatusCode())
                .headers(page.getHeaders())
                .headers(refusal.getHeaders())
                .body(page.getBody());
    }

    record ErrorPage(String title, String detail) {}
}
