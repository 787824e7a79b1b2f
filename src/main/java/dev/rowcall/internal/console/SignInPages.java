package dev.rowcall.internal.console;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.Authenticator;
import dev.rowcall.internal.http.BadCredentialsException;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.RequiresScope;
import java.time.Duration;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Trades a key's secret for a pass. */
@RestController
final class SignInPages {
    private final Authenticator callers;
    private final SessionCookies passes;
    private final RowcallProperties.Http http;

    SignInPages(Authenticator callers, SessionCookies passes, RowcallProperties.Http http) {
        this.callers = callers;
        this.passes = passes;
        this.http = http;
    }

    /** Stands in for whatever page was asked for, and leads back to it. */
    ResponseEntity<byte[]> ask(PageContext visit, String problem) {
        return PageRenderer.page(
                HttpStatus.UNAUTHORIZED,
                visit,
                "signIn",
                new Form(!http.keys().isEmpty(), http.roles().read() != null, problem));
    }

    @PostMapping("/sign-in")
    @RequiresScope({})
    ResponseEntity<byte[]> signIn(PageContext visit) {
        Caller key = callers.withSecret(visit.field("secret"))
                .orElseThrow(() -> new BadCredentialsException(
                        new ApiException(HttpStatus.UNAUTHORIZED, "That is not the secret of any key.")));
        if (!key.scopes().contains(ApiKey.Scope.READ)) {
            return ask(visit, "The key '" + key.name() + "' lacks the scope 'read', which the console takes.");
        }
        visit.admit(key);
        String pass = visit.audit().of("sign in", () -> passes.issue(key.name(), visit.now()), issued -> "done");
        return PageRenderer.seeOther(visit, visit.back())
                .header(
                        HttpHeaders.SET_COOKIE,
                        PageRenderer.cookie(visit, SessionCookies.COOKIE, pass, SessionCookies.LIFE))
                .build();
    }

    @PostMapping("/sign-out")
    @RequiresScope({})
    ResponseEntity<byte[]> signOut(PageContext visit) {
        passes.of(visit.request()).ifPresent(pass -> {
            visit.admit(pass.holder());
            visit.audit().run("sign out", () -> passes.end(pass));
        });
        return PageRenderer.seeOther(visit, "/")
                .header(HttpHeaders.SET_COOKIE, PageRenderer.cookie(visit, SessionCookies.COOKIE, "", Duration.ZERO))
                .build();
    }

    record Form(boolean takesKeys, boolean takesUsers, String problem) {}
}
