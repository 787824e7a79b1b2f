package dev.rowcall.internal.console;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.Callers;
import dev.rowcall.internal.http.Refusal;
import dev.rowcall.internal.http.WrongGuess;
import java.time.Duration;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Trades a key's secret for a pass. */
@RestController
final class SignIn {
    private final Callers callers;
    private final Passes passes;
    private final RowcallProperties.Http http;

    SignIn(Callers callers, Passes passes, RowcallProperties.Http http) {
        this.callers = callers;
        this.passes = passes;
        this.http = http;
    }

    /** Stands in for whatever page was asked for, and leads back to it. */
    ResponseEntity<byte[]> ask(Visit visit, String problem) {
        return Answers.page(
                HttpStatus.UNAUTHORIZED,
                visit,
                "signIn",
                new Form(!http.keys().isEmpty(), http.roles().read() != null, problem));
    }

    @PostMapping("/sign-in")
    @Needs({})
    ResponseEntity<byte[]> signIn(Visit visit) {
        Caller key = callers.withSecret(visit.field("secret"))
                .orElseThrow(() ->
                        new WrongGuess(new Refusal(HttpStatus.UNAUTHORIZED, "That is not the secret of any key.")));
        if (!key.scopes().contains(ApiKey.Scope.READ)) {
            return ask(visit, "The key '" + key.name() + "' lacks the scope 'read', which the console takes.");
        }
        visit.admit(key);
        String pass = visit.audit().of("sign in", () -> passes.issue(key.name(), visit.now()), issued -> "done");
        return Answers.seeOther(visit, visit.back())
                .header(HttpHeaders.SET_COOKIE, Answers.cookie(visit, Passes.COOKIE, pass, Passes.LIFE))
                .build();
    }

    @PostMapping("/sign-out")
    @Needs({})
    ResponseEntity<byte[]> signOut(Visit visit) {
        passes.of(visit.request()).ifPresent(pass -> {
            visit.admit(pass.holder());
            visit.audit().run("sign out", () -> passes.end(pass));
        });
        return Answers.seeOther(visit, "/")
                .header(HttpHeaders.SET_COOKIE, Answers.cookie(visit, Passes.COOKIE, "", Duration.ZERO))
                .build();
    }

    record Form(boolean takesKeys, boolean takesUsers, String problem) {}
}
