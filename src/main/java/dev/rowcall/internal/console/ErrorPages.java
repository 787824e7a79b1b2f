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

/** Turns every exception into a page that says what to do, with no stack trace. */
@RestControllerAdvice
final class ErrorPages {
    private final ConsoleAuthInterceptor interceptor;
    private final SignInPages signIn;
    private final FailureLog failureLog;

    ErrorPages(ConsoleAuthInterceptor interceptor, SignInPages signIn, FailureLog failureLog) {
        this.interceptor = interceptor;
        this.signIn = signIn;
        this.failureLog = failureLog;
    }

    @ExceptionHandler
    @Nullable
    ResponseEntity<byte[]> handle(Exception failure, HttpServletRequest request) {
        if (failure instanceof IOException) {
            // The browser has disconnected.
            return null;
        }
        PageContext context = interceptor.context(request);
        ErrorResponse error = ApiException.of(failure, failureLog);
        if (error.getStatusCode() == HttpStatus.UNAUTHORIZED) {
            return signIn.form(
                    context,
                    requireNonNullElse(
                            error.getBody().getDetail(),
                            context.isPost() ? "Nothing was changed, because you are not signed in." : ""));
        }
        ProblemDetail problem = error.getBody();
        ResponseEntity<byte[]> page = PageRenderer.page(
                error.getStatusCode(),
                context,
                "error",
                new ErrorPage(String.valueOf(problem.getTitle()), requireNonNullElse(problem.getDetail(), "")));
        return ResponseEntity.status(page.getStatusCode())
                .headers(page.getHeaders())
                .headers(error.getHeaders())
                .body(page.getBody());
    }

    record ErrorPage(String title, String detail) {}
}
