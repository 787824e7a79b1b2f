package dev.rowcall.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.web.server.context.WebServerApplicationContext;

/** On Jetty, which leaves it to Rowcall to answer a call whose connection fails. Tomcat has answers of its own. */
@ExtendWith(OutputCaptureExtension.class)
class BrokenCallsTest extends DatabaseTest {
    private static final String CLAIMS = "/rowcall/v1/queues/q/claims";

    private Api start() {
        return new Api(
                app("server.shutdown=immediate").with(Api.ENABLED).jetty().start());
    }

    @Test
    void aClaimUnderWhichTheServerStopsMayBeTriedAgain() throws SQLException {
        Api api = start();
        api.claim("q", "{}");
        try (Connection holder = db.connect()) {
            holder.setAutoCommit(false);
            db.delays().lockJobs(holder);
            List<CompletableFuture<Http.Answer>> claims = Stream.generate(() -> api.startClaim("q", "{'wait': 60}"))
                    .limit(30)
                    .toList();
            api.awaitWaiting(30);

            ((WebServerApplicationContext) app.context()).getWebServer().stop();

            // The close of its connection may beat an answer.
            assertThat(claims.stream()
                            .map(claim -> claim.exceptionally(lost -> null).join())
                            .filter(Objects::nonNull))
                    .isNotEmpty()
                    .allSatisfy(answer -> assertThat(answer.is(503).headers()).containsKey("Retry-After"));
        }
    }

    @Test
    void aBodyThatBreaksOffMayBeSentAgainAndIsNoErrorInTheLog(CapturedOutput log) throws IOException {
        start();
        String now = DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssX")
                .format(db.now().atOffset(ZoneOffset.UTC));
        String claim = "POST " + CLAIMS + " HTTP/1.1\nAuthorization: " + Api.KEY[1] + "\n";
        // The signature covers the body, so it is not looked at until that has arrived.
        String sqs = """
                POST /rowcall/sqs HTTP/1.1
                X-Amz-Target: AmazonSQS.ListQueues
                X-Amz-Date: %s
                Authorization: AWS4-HMAC-SHA256 Credential=all/%.8s/eu-west-1/sqs/aws4_request, \
                SignedHeaders=host;x-amz-date;x-amz-target, Signature=%064d
                """.formatted(now, now, 0);
        for (String head : List.of(claim, sqs)) {
            for (String arrived : List.of("", "{\"wait\"")) {
                try (Socket socket =
                        new Socket("127.0.0.1", URI.create(app.url("")).getPort())) {
                    socket.setSoTimeout(45_000);
                    socket.getOutputStream()
                            .write((head + "Host: localhost\nContent-Length: 11\n\n" + arrived)
                                    .replace("\n", "\r\n")
                                    .getBytes(StandardCharsets.UTF_8));
                    socket.shutdownOutput();

                    assertThat(socket.getInputStream().readAllBytes())
                            .asString()
                            .startsWith("HTTP/1.1 503")
                            .contains("Retry-After");
                }
            }
        }
        assertThat(log).doesNotContain("An HTTP request");
    }

    @Test
    void bytesThatAreNoTextAreStillTheCallersFault() {
        start();
        // A lone surrogate, a character past Unicode's last, and a byte order that no encoding has.
        for (String bytes : List.of("007bd8000020", "0000007b7fffffff", "0000fffe")) {
            Http.Answer answer = Http.post(
                    app.url(CLAIMS),
                    HttpRequest.BodyPublishers.ofByteArray(HexFormat.of().parseHex(bytes)),
                    Api.KEY[0],
                    Api.KEY[1],
                    "Content-Type",
                    bytes.startsWith("0000") ? "application/json" : "application/json; charset=UTF-16");

            assertThat(answer.is(400).text("/detail")).startsWith("body is not text in its charset");
        }
    }
}
