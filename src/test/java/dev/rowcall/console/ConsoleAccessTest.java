package dev.rowcall.console;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import dev.rowcall.fixture.Internals;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;

class ConsoleAccessTest extends DatabaseTest {

    private static final List<String> PAGES = List.of(
            "", "/queues/secret", "/jobs", "/jobs/1", "/find?q=key", "/failures", "/workers", "/schedules", "/topics");

    /** Each action with its scope and a form that it takes. */
    private static final List<Action> ACTIONS = List.of(
            new Action("/queues/secret/pause", "admin", ""),
            new Action("/queues/secret/resume", "admin", ""),
            new Action("/queues/secret/settings", "admin", "maxAttempts=3"),
            new Action("/queues/secret/jobs", "produce", "payload=1"),
            new Action("/jobs/2/reschedule", "admin", "due=1h"),
            new Action("/jobs/2/signal", "admin", "name=go&value=1"),
            new Action("/jobs/retry", "admin", "id=1"),
            new Action("/jobs/cancel", "admin", "id=1"),
            new Action("/failures/retry", "admin", "text=a"),
            new Action("/failures/cancel", "admin", "text=b"),
            new Action("/schedules/secret/run", "admin", ""),
            new Action("/schedules/secret/pause", "admin", ""),
            new Action("/schedules/secret/resume", "admin", ""),
            new Action("/queues/secret/purge", "admin", "state=ready"));

    record Action(String path, String scope, String form) {}

    /** Stands for a host's sign-in: the header names a user, who has the role of that name. */
    static class HostSignIn implements Filter {
        @Override
        public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            HttpServletRequest plain = (HttpServletRequest) request;
            String user = plain.getHeader("User");
            chain.doFilter(
                    user == null
                            ? plain
                            : new HttpServletRequestWrapper(plain) {
                                @Override
                                public Principal getUserPrincipal() {
                                    return () -> user;
                                }

                                @Override
                                public boolean isUserInRole(String role) {
                                    return user.contains(role);
                                }
                            },
                    response);
        }
    }

    private AppBuilder host(String... settings) {
        AppBuilder host = app(
                        "server.servlet.context-path=/shop",
                        "rowcall.http.enabled=true",
                        "rowcall.http.keys.billing.queues=billing.*")
                .web();
        Map.of(
                        "read",
                        "read",
                        "admin",
                        "read,admin",
                        "produce",
                        "read,produce",
                        "blind",
                        "admin,produce,consume",
                        "billing",
                        "read,admin,produce")
                .forEach((name, scopes) -> host.with(
                        "rowcall.http.keys." + name + ".secret=" + name + "-secret-number-1",
                        "rowcall.http.keys." + name + ".scopes=" + scopes));
        return host.with(settings);
    }

    private void startWithSecrets() {
        host(
                        "rowcall.queues.secret.topics=secret",
                        "rowcall.schedules.secret.cron=0 0 29 2 *",
                        "rowcall.schedules.secret.queue=secret")
                .handler("secret", String.class, job -> {
                    throw new PermanentFailure("secret");
                })
                .start();
        app.jobs().enqueue(NewJob.of("secret", "secret").group("secret").unique("key"));
        app.jobs().enqueue(NewJob.of("secret", "secret").delay(Duration.ofDays(1)));
        app.enqueue("secret", "secret a");
        app.enqueue("secret", "secret b");
        awaitJobs("state = 'failed'", 3);
        app.jobs().enqueue(NewJob.of("billing.invoices", 1).after(1));
        app.queues().pause("secret");
        awaitSettled();
    }

    private ConsoleUser visitor(String... headers) {
        return new ConsoleUser(app.url("/shop/rowcall/console"), headers);
    }

    private ConsoleUser key(String name, String... headers) {
        return visitor(headers).signIn(name + "-secret-number-1").is(200);
    }

    private List<String> everythingStored() {
        return Stream.concat(
                        db.texts("SELECT concat(id, state, run_at) FROM rowcall.jobs ORDER BY 1").stream(),
                        db.stored().queueRows().stream())
                .toList();
    }

    @Test
    void theTablesHaveEveryPageAndAction() {
        List<String> mapped = new ClassFileImporter()
                .importPackages(Internals.CONSOLE_PACKAGE).stream()
                        .flatMap(type -> type.getMethods().stream())
                        .flatMap(method -> Stream.concat(
                                method.tryGetAnnotationOfType(GetMapping.class).stream()
                                        .map(get -> get.value()[0]),
                                method.tryGetAnnotationOfType(PostMapping.class).stream()
                                        .map(post -> post.value()[0])))
                        .map(path -> path.replaceAll("\\{\\w+}", "*"))
                        .toList();
        assertThat(Stream.of(
                                PAGES.stream(),
                                ACTIONS.stream().map(Action::path),
                                Stream.of("/sign-in", "/sign-out", "/assets/*"))
                        .flatMap(paths -> paths)
                        .map(path -> path.replaceFirst("\\?.*", "").replaceAll("secret|\\d", "*")))
                .containsExactlyInAnyOrderElementsOf(mapped);
    }

    @Test
    void eachActionTakesItsScopeAndComesOnlyFromTheConsolesOwnPages() {
        startWithSecrets();
        Map<String, ConsoleUser> users = Map.of("admin", key("admin"), "produce", key("produce"), "read", key("read"));
        List<ConsoleUser> otherSites = List.of(
                visitor("Sec-Fetch-Site", "same-site"),
                visitor("Origin", "https://other.example"),
                visitor("Origin", "null"));
        for (Action action : ACTIONS) {
            List<String> before = everythingStored();
            visitor().post(action.path(), action.form()).is(401);
            users.forEach((scope, user) -> {
                if (!scope.equals(action.scope())) {
                    user.post(action.path(), action.form()).is(403);
                }
            });
            for (ConsoleUser page : otherSites) {
                page.cookies().putAll(users.get(action.scope()).cookies());
                page.post(action.path(), action.form()).is(403);
            }
            assertThat(users.get(action.scope())
                            .open(action.path() + '?' + action.form())
                            .answer()
                            .status())
                    .isIn(400, 405);
            assertThat(everythingStored()).as(action.path()).isEqualTo(before);

            assertThat(users.get(action.scope())
                            .post(action.path(), action.form())
                            .confirm()
                            .notice())
                    .as(action.path())
                    .isNotEmpty()
                    .doesNotContain("No");
            app.queues().pause("secret");
            awaitSettled();
        }
    }

    private void awaitSettled() {
        eventually(() -> assertThat(db.stored().pendingUnblocks()).isZero());
    }

    @Test
    void aReaderSeesEveryPageAndNoButtonButThoseThatRead() {
        startWithSecrets();
        ConsoleUser reader = key("read");
        for (String page : Stream.concat(PAGES.stream(), Stream.of("/jobs?state=failed", "/jobs/2"))
                .toList()) {
            assertThat(visitor().open(page).is(401).text("main")).contains("Sign in");
            assertThat(reader.open(page).is(200).text("main")).contains("secret");
            assertThat(reader.page().select("main form[method=post], main [type=checkbox], a[href$=#settings]"))
                    .as(page)
                    .isEmpty();
            assertThat(reader.page().select("[href]:not([href^=#]), [src]"))
                    .allMatch(link -> (link.attr("href") + link.attr("src")).startsWith("/shop/rowcall/console/"));
        }
    }

    @Test
    void aKeyLearnsAndChangesNothingOutsideItsQueues() {
        startWithSecrets();
        ConsoleUser billing = key("billing");
        List<String> before = everythingStored();
        for (String page : Stream.concat(PAGES.stream(), Stream.of("/find?q=1", "/jobs?workflow=5", "/jobs/5"))
                .toList()) {
            billing.open(page).is(page.contains("secret") ? 403 : page.equals("/jobs/1") ? 404 : 200);
            assertThat(billing.answer()
                            .body()
                            .replace("queue &#39;secret&#39;", "")
                            .replace("queue 'secret'", "")
                            .replace("/queues/secret", ""))
                    .as(page)
                    .doesNotContain("secret");
        }
        assertThat(billing.texts(".workflow a")).containsExactly("Another queue #1", "billing.invoices #5 blocked");
        assertThat(billing.open("/workers").text(".empty h2")).isEqualTo("No workers");
        assertThat(billing.open("/").texts("#tiles .failed + b")).containsExactly("0");
        billing.open("/failures?queue=secret").is(403);
        billing.open("/jobs?queue=secret").is(403);
        billing.post("/failures/retry", "queue=secret").is(403);
        billing.post("/queues/billing.invoices/settings", "topics=secret").is(400);
        ACTIONS.forEach(action -> billing.post(action.path(), action.form()).confirm());
        assertThat(everythingStored()).isEqualTo(before);
    }

    @Test
    void aPassLeadsBackHoldsOnEveryReplicaAndEndsWithItsKeysSecret() {
        host().start();
        assertThat(visitor().signIn("wrong").is(401).text("[role=alert]"))
                .isEqualTo("That is not the secret of any key.");
        assertThat(visitor().signIn("blind-secret-number-1").is(401).text("[role=alert]"))
                .contains("lacks the scope 'read'");
        ConsoleUser user = visitor().open("/jobs?state=failed").press("Sign in", "secret", "read-secret-number-1\n");
        assertThat(user.page().select("option[selected]").text()).isEqualTo("failed");
        for (String elsewhere : List.of("//other.example", "/../../admin", "https://other.example", "/jobs/..")) {
            assertThat(visitor()
                            .open("/")
                            .press("Sign in", "secret", "read-secret-number-1", "back", elsewhere)
                            .is(200)
                            .text("h1"))
                    .isEqualTo("Overview");
        }
        assertThat(Http.post(app.url("/shop/rowcall/console/sign-in"), "secret=read-secret-number-1")
                        .headers()
                        .get("set-cookie")
                        .get(0))
                .contains("HttpOnly", "SameSite=Lax", "Path=/shop/rowcall/console")
                .doesNotContain("read-secret-number-1");
        String pass = user.cookies().get("rowcall_pass");
        Function<String, ConsoleUser> withPass = value -> {
            ConsoleUser other = visitor();
            other.cookies().put("rowcall_pass", value);
            return other.open("/");
        };
        withPass.apply('9' + pass).is(401);
        Http.get(app.url("/shop/rowcall/v1/queues"), "Cookie", "rowcall_pass=" + pass)
                .is(401);
        host().start();
        assertThat(withPass.apply(pass).is(200).text(".who span")).isEqualTo("read");
        host("rowcall.http.keys.read.secret=read-secret-number-2").start();
        withPass.apply(pass).is(401);
    }

    @Test
    void theHostsUsersGetTheScopesOfTheirRolesInTheConsoleAndTheApi() {
        app(
                        "server.servlet.context-path=/shop",
                        "rowcall.http.enabled=true",
                        "rowcall.http.roles.read=VIEW",
                        "rowcall.http.roles.admin=OPS")
                .web()
                .beans(HostSignIn.class)
                .start();
        app.enqueue("q", 1);
        assertThat(visitor().open("/").is(401).texts("button")).isEmpty();
        visitor("User", "GUEST").open("/").is(401);
        assertThat(visitor("User", "VIEW").post("/queues/q/pause", "").is(403).text("[role=alert]"))
                .contains("rowcall.http.roles.admin");
        assertThat(visitor("User", "VIEW+OPS").open("/queues/q").press("Pause").text(".who"))
                .isEqualTo("VIEW+OPS");

        String cancel = app.url("/shop/rowcall/v1/jobs/1/cancel");
        Http.post(cancel, "").is(401);
        Http.post(cancel, "", "User", "VIEW").is(403);
        Http.post(cancel, "", "User", "OPS", "Origin", "https://other.example").is(403);
        assertThat(app.job(1).state()).isEqualTo(JobState.READY);
        Http.post(cancel, "", "User", "OPS").is(204);
        Http.get(app.url("/shop/webjars/uplot/1.6.30/dist/uPlot.min.css")).is(404);
    }
}
