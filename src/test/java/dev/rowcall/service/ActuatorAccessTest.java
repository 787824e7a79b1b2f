package dev.rowcall.service;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class ActuatorAccessTest extends DatabaseTest {
    private static final List<String> CLOSED = List.of(
            "", "/rowcall", "/prometheus", "/metrics", "/metrics/rowcall.queue.depth", "/%70rometheus", "/rowcall;a=b");

    private void start(String... settings) {
        app(
                        "management.endpoints.web.exposure.include=health,rowcall,prometheus,metrics",
                        "management.endpoint.health.probes.enabled=true",
                        "management.endpoint.health.show-details=always",
                        "rowcall.http.keys.team.secret=the-key-of-the-team",
                        "rowcall.http.keys.team.scopes=read",
                        "rowcall.http.keys.team.queues=team-*",
                        "rowcall.http.keys.blind.secret=a-key-that-cannot-read",
                        "rowcall.http.keys.blind.scopes=produce,consume,admin")
                .with(Api.ENABLED)
                .with(settings)
                .jetty()
                .without(
                        "org.springframework.boot.tomcat.autoconfigure.actuate.web.server.TomcatServletManagementContextAutoConfiguration")
                .beans(ActuatorAccess.class)
                .start();
        app.enqueue("team-a", 1);
        app.enqueue("payroll", 1);
    }

    private Http.Answer get(String path, String secret) {
        return Http.get(app.url("/actuator" + path), "Authorization", "Bearer " + secret);
    }

    @Test
    void onTheApisPortAllButTheStatusOfHealthTakesTheScopeRead(CapturedOutput log) {
        start();
        eventually(() -> assertThat(get("/rowcall", Api.SECRET).is(200).body()).contains("payroll", "team-a"));

        for (String path : CLOSED) {
            assertThat(Http.get(app.url("/actuator" + path)).is(401).headers()).containsKey("www-authenticate");
            get(path, "a-key-that-cannot-read").is(403);
            get(path, Api.SECRET).is(200);
            assertThat(get(path, "the-key-of-the-team")
                            .is(path.startsWith("/rowcall") ? 200 : 403)
                            .body())
                    .doesNotContain("payroll");
        }
        assertThat(get("/rowcall", "the-key-of-the-team").text("/queues/0/name"))
                .isEqualTo("team-a");
        for (String path : List.of("/health", "/health/liveness", "/health/readiness", "/health/rowcallReadiness")) {
            assertThat(Http.get(app.url("/actuator" + path)).is(200).body()).isEqualTo("{\"status\":\"UP\"}");
        }
        assertThat(get("/health", Api.SECRET).body()).contains("wakeUps");
        assertThat(get("/health", "the-key-of-the-team").body()).doesNotContain("wakeUps");
        get("/health/liveness", "a-wrong-guess").is(200);
        assertThat(get("/prometheus", "a-wrong-guess").is(401).text("/detail")).contains("not the secret of any key");
        assertThat(log).contains("showed a wrong secret to Actuator").doesNotContain("a-wrong-guess");
    }

    @Test
    void onAPortOfItsOwnItIsOpen() {
        start("management.server.port=0", "management.server.address=127.0.0.1");
        String actuator =
                "http://127.0.0.1:" + app.context().getEnvironment().getProperty("local.management.port") + "/actuator";

        eventually(
                () -> assertThat(Http.get(actuator + "/rowcall").is(200).body()).contains("payroll"));
        Http.get(actuator + "/prometheus").is(200);
        Http.get(app.url("/actuator/rowcall")).is(404);
    }
}
