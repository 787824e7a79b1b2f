package dev.rowcall.faults.load;

import dev.rowcall.faults.worker.Station;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;

/** Cancels, retries, pauses and purges, with nothing but the HTTP API. */
public final class Operator {
    /** The queues whose jobs it acts on. A failed job there may hold up others. */
    public static final Set<Station> TENDED =
            EnumSet.of(Station.ACCOUNTS, Station.MAILS, Station.PARTNER, Station.EXPORTS, Station.SCRATCH);
    /** The one whose failed jobs it retries in bulk. */
    public static final Station RETRIED_IN_BULK = Station.ACCOUNTS;

    private final Calls calls;
    private final Testimony testimony;
    private final Orders orders;
    private final Set<Station> paused = ConcurrentHashMap.newKeySet();
    private volatile long lastCancelled;

    Operator(Calls calls, Orders orders) {
        this.calls = calls;
        this.testimony = calls.testimony();
        this.orders = orders;
    }

    void step(Random random) throws InterruptedException {
        Thread.sleep(200);
        List.copyOf(paused).forEach(this::resume);
        int action = random.nextInt(100);
        Station station = List.copyOf(TENDED).get(random.nextInt(TENDED.size()));
        if (action < 30) {
            long id = orders.recentJob(random);
            cancel(id);
            lastCancelled = id;
        } else if (action < 45) {
            retry(random.nextBoolean() ? lastCancelled : orders.recentJob(random));
        } else if (action < 85) {
            clearFailures(station);
        } else if (action < 92) {
            calls.post("/queues/" + RETRIED_IN_BULK.queue() + "/retry-failed", Map.of());
        } else if (action < 98) {
            calls.pause(station);
            // Long enough for claims to meet the pause.
            Thread.sleep(random.nextInt(600));
            paused.add(station);
        } else {
            calls.purge(List.of(
                    "ready",
                    "running",
                    List.of("blocked", "failed", "cancelled").get(random.nextInt(3))));
        }
    }

    /** Undoes what holds up jobs on purpose. A pause may have taken effect long after its call gave up. */
    void tidyUp() {
        for (Station station : TENDED) {
            resume(station);
            clearFailures(station);
        }
    }

    private void resume(Station station) {
        if (calls.call("PATCH", "/queues/" + station.queue(), Map.of("paused", false))
                        .status()
                == 200) {
            paused.remove(station);
        }
    }

    /** One that cannot be retried, because another has its key, would hold its group for ever. */
    private void clearFailures(Station station) {
        for (JsonNode job : calls.list("GET", "/jobs?state=failed&limit=50&queue=" + station.queue(), null, "jobs")
                .orElse(List.of())) {
            if (retry(job.get("id").longValue()) == 409) {
                cancel(job.get("id").longValue());
            }
        }
    }

    private void cancel(long id) {
        int status = calls.post("/jobs/" + id + "/cancel", Map.of()).status();
        if (status != 409 && status != 404) {
            testimony.cancels.merge(id, status == 204, Boolean::logicalOr);
        }
    }

    private int retry(long id) {
        int status = calls.post("/jobs/" + id + "/retry", Map.of()).status();
        if (status != 409 && status != 404) {
            testimony.retries.merge(id, 1, Integer::sum);
        }
        return status;
    }
}
