package dev.rowcall.faults.load;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Station;
import dev.rowcall.fixture.Http;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import tools.jackson.databind.JsonNode;

/** Calls Rowcall's HTTP API at any worker that is up. Whatever is broken, the answer must not be a 500. */
record Calls(Rig rig, Testimony testimony) {
    private static final String SCHEDULE = "/schedules/every-second";

    Http.Answer call(String method, String path, Object body) {
        Http.Answer answer = rig.any(ThreadLocalRandom.current()).call(method, "/rowcall/v1" + path, body);
        if (answer.status() == 500 || answer.status() == 400) {
            testimony.violations.add("answer: %s %s got %d at %s: %s"
                    .formatted(method, path, answer.status(), Instant.now(), answer.body()));
        } else if (answer.status() == 0 || answer.status() == 503) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
        return answer;
    }

    Http.Answer post(String path, Object body) {
        return call("POST", path, body);
    }

    void pause(Station station) {
        long began = System.nanoTime();
        if (call("PATCH", "/queues/" + station.queue(), Map.of("paused", true)).status() == 200) {
            testimony.pauses.add(new Testimony.Pause(station, began, System.nanoTime()));
        }
    }

    void purge(List<String> states) {
        long began = System.nanoTime();
        boolean answered = post("/queues/" + Station.SCRATCH.queue() + "/purge", Map.of("states", states))
                        .status()
                == 200;
        // A frozen worker may act on a call long after its caller has given up.
        testimony.purges.add(
                new Testimony.Purge(states, began, System.nanoTime() + (answered ? 0 : TimeUnit.SECONDS.toNanos(30))));
    }

    void startSchedule() {
        call("PUT", SCHEDULE, Map.of("cron", "* * * * * *", "queue", Station.AUDIT.queue()))
                .json()
                .required("cron");
    }

    void stopSchedule() {
        eventually(() -> assertThat(call("DELETE", SCHEDULE, null).status()).isIn(204, 404));
    }

    /** The elements of an array in the answer, if there was one. */
    Optional<List<JsonNode>> list(String method, String path, Object body, String array) {
        Http.Answer answer = call(method, path, body);
        return answer.status() == 200
                ? Optional.of(answer.json().get(array).valueStream().toList())
                : Optional.empty();
    }
}
