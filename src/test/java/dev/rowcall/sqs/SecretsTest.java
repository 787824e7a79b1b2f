package dev.rowcall.sqs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class SecretsTest extends DatabaseTest {
    private static final String GUESS = "a-guess-at-the-secret";

    private static ConsoleUser withPass(App replica, String pass) {
        ConsoleUser user = new ConsoleUser(replica.url("/rowcall/console"));
        user.cookies().put("rowcall_pass", pass);
        return user.open("/");
    }

    @Test
    void signingOutEndsThatSessionOnEveryReplicaAndExpiredOnesAreForgotten() {
        App first = api().app();
        App second = api().app();
        ConsoleUser leaving = first.console();
        String pass = leaving.cookies().get("rowcall_pass");
        String othersPass = first.console().cookies().get("rowcall_pass");
        withPass(second, pass).is(200);
        db.seeding().addExpiredSignOut();

        leaving.press("Sign out").is(401);

        withPass(first, pass).is(401);
        withPass(second, pass).is(401);
        withPass(second, pass.toUpperCase(Locale.ROOT)).is(401);
        withPass(second, othersPass).is(200);
        assertThat(db.stored().signOuts()).isOne();
    }

    @Test
    void aPassCannotBeCheckedWithTheSecretAloneAndEndsWhenItExpires() {
        String pass = api().app().console().cookies().get("rowcall_pass");
        assertThat(app.internals().acceptsConsoleSession(db.now().plusSeconds(600)))
                .isTrue();
        assertThat(app.internals().acceptsConsoleSession(db.now())).isFalse();

        db.losses().deleteConsoleSigningKey();

        withPass(api().app(), pass).is(401);
        app.console();
    }

    @ParameterizedTest
    @ValueSource(strings = {"jetty", "tomcat"})
    void wrongGuessesWaitWithNoThreadAndAreLoggedWhileTheRightSecretPasses(String server, CapturedOutput log) {
        AppBuilder host = app(
                        "server.tomcat.threads.max=4",
                        "server.tomcat.threads.min-spare=4",
                        "server.jetty.threads.max=12")
                .with(Api.ENABLED);
        Api api = new Api((server.equals("jetty") ? host.jetty() : host.web()).start());
        String console = app.url("/rowcall/console");

        assertThat(slowed(() -> new ConsoleUser(console)
                        .post("/sign-in?secret=" + GUESS, "")
                        .is(401)
                        .text("[role=alert]")))
                .isEqualTo("That is not the secret of any key.");
        slowed(() -> Http.get(console, "Authorization", "Bearer " + GUESS).is(401));
        Sqs wrong = closing(Sqs.at(app.url("/rowcall/sqs"), "all", GUESS));
        slowed(() -> Sqs.refused(403, "SignatureDoesNotMatch", () -> wrong.create("q")));
        assertThat(slowed(() -> Http.get(api.url("/queues"), "Authorization", "Bearer " + GUESS)
                                .is(401))
                        .text("/detail"))
                .contains("not the secret of any key");

        List<CompletableFuture<Http.Answer>> flood = Stream.generate(
                        () -> Http.call("GET", api.url("/queues/" + GUESS), "", "Authorization", "Bearer " + GUESS))
                .limit(40)
                .toList();
        api.get("/queues").is(200);
        app.console();
        closing(Sqs.of(app)).create("q");

        assertThat(flood).allSatisfy(call -> call.join().is(401));
        assertThat(log)
                .contains(
                        "Someone at 127.0.0.1 showed a wrong secret to /rowcall/console",
                        "wrong secret to /rowcall/sqs")
                .doesNotContain(GUESS);
        assertThat(log.getAll().lines().filter(line -> line.contains("showed a wrong secret to /rowcall/v1")))
                .hasSize(5);
    }

    /** A loaded machine only makes it slower. */
    private static <T> T slowed(Supplier<T> guess) {
        long start = System.nanoTime();
        T answer = guess.get();
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(100));
        return answer;
    }
}
