package dev.rowcall.sqs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.sqs.model.Message;
import tools.jackson.databind.JsonNode;

class MaskedNamesTest extends DatabaseTest {
    private static final String SECRET = "the-key-of-the-team";

    private Api api;
    private Sqs owner;
    private Sqs team;

    @BeforeEach
    void aKeyIsForSomeQueues() {
        api = api(
                "rowcall.http.keys.team.secret=" + SECRET,
                "rowcall.http.keys.team.scopes=produce,consume,read,admin",
                "rowcall.http.keys.team.queues=team-*");
        owner = closing(Sqs.of(app));
        team = closing(Sqs.at(app.url("/rowcall/sqs"), "team", SECRET));
    }

    private Http.Answer asTeam(String method, String path, String body) {
        Http.Answer answer = Http.call(
                        method, api.url(path), body.replace('\'', '"'), "Authorization", "Bearer " + SECRET)
                .join();
        assertThat(answer.body()).doesNotContain("payroll");
        return answer;
    }

    private ConsoleUser console() {
        return new ConsoleUser(app.url("/rowcall/console")).signIn(SECRET);
    }

    private static String allowing(String... queues) {
        return Stream.of(queues)
                .map(queue -> '"' + Sqs.arn(queue) + '"')
                .collect(Collectors.joining(",", "{\"redrivePermission\":\"byQueue\",\"sourceQueueArns\":[", "]}"));
    }

    @Test
    void settingsAreMaskedAndWritingThemBackKeepsTheRealNames() {
        api.patch(
                        "team-a",
                        "{'deadLetterQueue': 'payroll-dead', 'topics': ['payroll-1', 'team-news', 'payroll-2'], 'events': {'topic': 'payroll-ended'}}")
                .is(200);
        owner.set("team-a", "RedriveAllowPolicy=" + allowing("team-b", "payroll"));
        JsonNode real = api.get("/queues/team-a").json().get("settings");

        JsonNode shown = asTeam("GET", "/queues", "").json().at("/queues/0/settings");
        assertThat(shown.get("topics")).hasToString("[\"(hidden)\",\"team-news\"]");
        asTeam("PATCH", "/queues/team-a", shown.toString()).is(200);
        Map<String, String> attributes = team.attributes("team-a");
        assertThat(attributes.toString()).doesNotContain("payroll");
        team.set(
                "team-a",
                "RedrivePolicy=" + attributes.get("RedrivePolicy"),
                "RedriveAllowPolicy=" + attributes.get("RedriveAllowPolicy"));
        team.create("team-a", "RedrivePolicy=" + attributes.get("RedrivePolicy"));
        assertThat(api.get("/queues/team-a").json().get("settings")).isEqualTo(real);
        assertThat(owner.attributes("team-a")).containsEntry("RedriveAllowPolicy", allowing("team-b", "payroll"));

        ConsoleUser console = console();
        assertThat(console.open("/topics").is(200).answer().body())
                .contains("team-news")
                .doesNotContain("payroll");
        assertThat(console.open("/queues/team-a").is(200).answer().body()).doesNotContain("payroll");
        console.press("Save settings", "topics", "(hidden), team-more").is(200);
        assertThat(api.get("/queues/team-a").json().at("/settings/topics"))
                .hasToString("[\"payroll-1\",\"payroll-2\",\"team-more\"]");

        asTeam("PATCH", "/queues/team-b", "{'deadLetterQueue': '(hidden)'}").is(400);
        asTeam("PATCH", "/queues/team-b", "{'topics': ['(hidden)']}").is(400);
        asTeam("PATCH", "/queues/team-a", "{'events': {'topic': '(hidden)', 'states': ['failed']}}")
                .is(400);
    }

    @Test
    void refusalsNameOnlyTheKeysOwnQueues() {
        owner.create("team-a");
        owner.create("team-b");
        api.patch("team-b", "{'events': {'topic': 'payroll-ended'}}").is(200);
        api.patch("payroll", "{'topics': ['payroll-ended'], 'deadLetterQueue': 'team-a'}")
                .is(200);
        String loop = "(hidden) (dead letters), team-a (dead letters), team-b (topic (hidden))";

        assertThat(asTeam("PATCH", "/queues/team-a", "{'deadLetterQueue': 'team-b'}")
                        .is(400)
                        .text("/detail"))
                .contains(loop);
        assertThat(console()
                        .open("/queues/team-a")
                        .press("Save settings", "deadLetterQueue", "team-b")
                        .text("[role=alert]"))
                .contains(loop);
        assertThat(Sqs.refused(Sqs.INVALID, () -> team.set("team-a", Sqs.redrive("team-b", 1))))
                .hasMessageContaining(loop);
        assertThat(Sqs.refused(
                        403,
                        "AccessDenied",
                        () -> team.client().startMessageMoveTask(task -> task.sourceArn(Sqs.arn("team-a")))))
                .hasMessageNotContaining("payroll");

        owner.client()
                .startMessageMoveTask(task -> task.sourceArn(Sqs.arn("team-a")).destinationArn(Sqs.arn("payroll")));
        assertThat(team.client()
                        .listMessageMoveTasks(tasks -> tasks.sourceArn(Sqs.arn("team-a")))
                        .results()
                        .get(0)
                        .destinationArn())
                .isEqualTo(Sqs.arn("(hidden)"));
    }

    @Test
    void aJobDoesNotTellWhichOtherQueueOrTopicItCameFrom() {
        owner.create("team-dead");
        api.patch("payroll", "{'topics': ['payroll-run'], 'deadLetterQueue': 'team-dead'}")
                .is(200);
        api.post("/topics/payroll-run/messages", "{'payload': 1}").is(201);
        api.show(api.claim("payroll", "{}").get(0), "fail", "'permanent': true");
        assertThat(api.get("/jobs/2").text("/headers/rowcall-source-queue")).isEqualTo("payroll");

        assertThat(asTeam("GET", "/jobs/2", "").text("/headers/rowcall-source-queue"))
                .isEqualTo("(hidden)");
        assertThat(asTeam("GET", "/jobs", "").jobs()).hasSize(1);
        asTeam("GET", "/jobs?header=rowcall-source-queue:payroll", "").is(403);
        ConsoleUser console = console();
        assertThat(console.open("/jobs/2").is(200).answer().body()).doesNotContain("payroll");
        console.open("/jobs?header=rowcall-topic:payroll-run").is(403);
        assertThat(console.open("/find?q=payroll").text(".empty h2")).isEqualTo("Nothing found");
        Message message = team.receive("team-dead", request -> request.visibilityTimeout(0))
                .get(0);
        assertThat(message.attributesAsStrings()).containsEntry("DeadLetterQueueSourceArn", Sqs.arn("(hidden)"));
        assertThat(message.messageAttributes().get("rowcall-topic").stringValue())
                .isEqualTo("(hidden)");
        assertThat(asTeam("POST", "/queues/team-dead/claims", "{'wait': 20}").jobs())
                .hasSize(1);
    }
}
