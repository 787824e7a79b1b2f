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

/** Signs a user in with an API key's secret, and out again. */
@RestController
final class SignInPages {
    private final Authenticator authenticator;
    private final SessionCookies cookies;
    private final RowcallProperties.Http http;

    SignInPages(Authenticator authenticator, SessionCookies cookies, RowcallProperties.Http http) {
        this.authenticator = authenticator;
        this.cookies = cookies;
        this.http = http;
    }

    /** Shows the sign-in form in place of the requested page. Signing in returns to that page. */
    ResponseEntity<byte[]> form(PageContext context, String problem) {
        return PageRenderer.page(
                HttpStatus.UNAUTHORIZED,
                context,
                "signIn",
                new Form(!http.keys().isEmpty(), http.roles().read() != null, problem));
    }

    @PostMapping("/sign-in")
    @RequiresScope({})
    ResponseEntity<byte[]> signIn(PageContext context) {
        Caller key = authenticator
                .withSecret(context.field("secret"))
                .orElseThrow(() -> new BadCredentialsException(
                        new ApiException(HttpStatus.UNAUTHORIZED, "That is not the secret of any key.")));
        if (!key.scopes().contains(ApiKey.Scope.READ)) {
            return form(context, "The key '" + key.name() + "' lacks the scope 'read', which the console takes.");
        }
        context.setCaller(key);
        String cookie = context.audit().of("sign in", () -> cookies.issue(key.name(), context.now()), issued -> "done");
        return PageRenderer.seeOther(context, context.returnPath())
                .header(
                        HttpHeaders.SET_COOKIE,
                        PageRenderer.cookie(context, SessionCookies.COOKIE, cookie, SessionCookies.LIFETIME))
                .build();
    }

    @PostMapping("/sign-out")
    @RequiresScope({})
    ResponseEntity<byte[]> signOut(PageContext context) {
        cookies.of(context.request()).ifPresent(signedIn -> {
            context.setCaller(signedIn.caller());
            context.audit().run("sign out", () -> cookies.end(signedIn));
        });
        return PageRenderer.seeOther(context, "/")
                .header(HttpHeaders.SET_COOKIE, PageRenderer.cookie(context, SessionCookies.COOKIE, "", Duration.ZERO))
                .build();
    }

    record Form(boolean acceptsKeys, boolean acceptsUsers, String problem) {}
}
