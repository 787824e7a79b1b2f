package dev.rowcall.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Noise;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Makes random changes to a few jobs, and holds each answer and each job against a model of the documented rules. */
class StateChangesTest extends DatabaseTest {

    private static final Set<JobState> WAITING = Set.of(JobState.READY, JobState.SCHEDULED);

    private final Random random = new Random(Noise.SEED);
    private final Set<String> tried = new HashSet<>();
    private Api api;

    @Test
    void everyChangeFromEveryStateHasItsDocumentedEffect() {
        api = api("rowcall.defaults.backoff=1h", "rowcall.defaults.visibility=1h");

        List<String> changes = List.of(
                "claim",
                "claim",
                "claim",
                "complete",
                "fail",
                "fail",
                "release",
                "extend",
                "cancel",
                "retry",
                "postpone",
                "hasten");

        for (int n = 0; n < 80 * Noise.EFFORT; n++) {
            Model job = new Model("q" + n);
            List<String> path = new ArrayList<>();
            for (int step = 0; step < 14; step++) {
                String change = Noise.pick(random, changes);
                path.add(change);
                tried.add(change + job.state);
                job.change(change, path);

                assertThat(app.job(job.id))
                        .as("after %s", path)
                        .returns(job.state, JobInfo::state)
                        .returns(job.attempts, JobInfo::attempts);
            }
        }

        assertThat(tried).as("each of nine changes from each state but blocked").hasSize(54);
    }

    /** A job on a queue of its own, with the receipt of its last claim. */
    private final class Model {
        final int maxAttempts = 1 + random.nextInt(2);
        final String queue;
        final long id;
        JobState state = JobState.READY;
        JobState waitedAs;
        int attempts;
        int forgiven;
        JsonNode claim;
        boolean receiptIsGood;

        Model(String queue) {
            this.queue = queue;
            this.id = app.enqueue(queue, 1);
            api.patch(queue, "{'maxAttempts': " + maxAttempts + '}').is(200);
        }

        void change(String change, List<String> path) {
            boolean allowed = switch (change) {
                case "claim" -> state == JobState.READY;
                case "cancel" -> state != JobState.SUCCEEDED;
                case "retry" -> state == JobState.FAILED || state == JobState.CANCELLED;
                case "postpone", "hasten" -> WAITING.contains(state);
                default -> receiptIsGood || (change.equals("complete") && state == JobState.SUCCEEDED);
            };
            assertThat(ask(change)).as("the last of %s", path).isEqualTo(allowed);
            if (allowed) {
                apply(change);
            }
        }

        private boolean ask(String change) {
            return switch (change) {
                case "claim" -> {
                    List<JsonNode> claimed = api.claim(queue, "{}");
                    claimed.forEach(job -> claim = job);
                    yield !claimed.isEmpty();
                }
                case "cancel" -> app.jobs().cancel(id);
                case "retry" -> app.jobs().retry(id);
                case "postpone" -> app.jobs().reschedule(id, db.now().plusSeconds(3600));
                case "hasten" -> app.jobs().reschedule(id, db.now());
                case "extend" -> claim != null && api.show(claim, change, "'visibility': '1h'") == 204;
                default -> claim != null && api.show(claim, change) == 204;
            };
        }

        private void apply(String change) {
            boolean wasRunning = state == JobState.RUNNING;
            // A release keeps the due time, also that of a job which was extended out of its backoff.
            waitedAs = wasRunning ? waitedAs : state;
            if (change.equals("claim")) {
                attempts++;
            } else if (change.equals("retry")) {
                forgiven = attempts;
            } else if (change.equals("release")) {
                attempts -= wasRunning ? 1 : 0;
            } else if (Set.of("complete", "fail", "extend").contains(change)) {
                // A released job's receipt takes its attempt back.
                attempts = claim.get("attempt").intValue();
            }
            state = switch (change) {
                case "claim", "extend" -> JobState.RUNNING;
                case "complete" -> JobState.SUCCEEDED;
                case "fail" -> attempts - forgiven >= maxAttempts ? JobState.FAILED : JobState.SCHEDULED;
                case "release" -> waitedAs;
                case "cancel" -> JobState.CANCELLED;
                case "postpone" -> JobState.SCHEDULED;
                default -> JobState.READY;
            };
            receiptIsGood =
                    change.equals("claim") || (receiptIsGood && (state == JobState.RUNNING || WAITING.contains(state)));
        }
    }
}
