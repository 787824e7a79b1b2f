package dev.rowcall.faults.load;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Flow;
import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.Order;
import dev.rowcall.faults.worker.Station;
import dev.rowcall.faults.worker.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A workload in which nothing is left to chance: a test sends each order, and waits for what must come of it. */
public final class Script {
    private final Testimony testimony = new Testimony();
    private final Rig rig;
    private final Calls calls;
    private final Producers producers;
    private long serial;

    public Script(Rig rig) {
        this.rig = rig;
        this.calls = new Calls(rig, testimony);
        this.producers = new Producers(rig, testimony, new Orders(), 1);
    }

    public void startSchedule() {
        calls.startSchedule();
    }

    public Order.Item job(Station station, Task.Fate fate) {
        return job(station.queue(), fate, Duration.ZERO, Map.of(), List.of());
    }

    public Order.Item job(
            String destination, Task.Fate fate, Duration delay, Map<String, String> options, List<Long> parents) {
        return new Order.Item(
                destination, new Task(++serial, 0, fate), (int) delay.toMillis(), 4, options, parents, false);
    }

    /** Commits them in one transaction, and returns the id of the first. */
    public long commit(Order.Item... items) {
        assertThat(producers.send(
                        new Order(List.of(items), 0, false), rig.nodes().get(0)))
                .as("the commit is confirmed")
                .isTrue();
        return testimony.confirmed.stream()
                .filter(made -> made.serial() == items[0].task().serial())
                .findFirst()
                .orElseThrow()
                .id();
    }

    public void commit(int count, Station station, Task.Fate fate) {
        commit(Stream.generate(() -> job(station, fate)).limit(count).toArray(Order.Item[]::new));
    }

    /** Commits a flow of one tenant, and returns the id of its first part. */
    public long begin(String tenant, Flow.Part... parts) {
        return rig.nodes()
                .get(0)
                .call("POST", "/flows", new Flow(tenant, List.of(parts), 0))
                .is(200)
                .json()
                .get(0)
                .longValue();
    }

    /** Sends a part its signal over HTTP, which the flows' own tables do not record. */
    public void signal(long part) {
        calls.post("/jobs/" + part + "/signals/go", Map.of("value", 1)).is(204);
    }

    public void pause(Station station) {
        calls.pause(station);
    }

    public void purge(String state) {
        calls.purge(List.of(state));
    }

    public void rollBack(Order.Item item) {
        producers.send(new Order(List.of(item), 0, true), rig.nodes().get(0));
    }

    /** Waits until a handler has begun this job, and returns that run. */
    public Journal.Run awaitRun(long id) throws IOException {
        eventually(() -> assertThat(runs()).as("the runs").anyMatch(run -> run.id() == id));
        return runs().stream().filter(run -> run.id() == id).findFirst().orElseThrow();
    }

    public List<Journal.Run> runs() throws IOException {
        return Journal.read(rig.folder());
    }

    /** Waits until the query's number is at least this. */
    public void await(long least, String query) {
        eventually(() -> assertThat(rig.cluster().number(query)).as(query).isGreaterThanOrEqualTo(least));
    }

    /** Lets the handlers of {@link Task.Fate#WAITS} return, and waits until no more jobs than these are unfinished. */
    public Testimony finish(int unfinished) throws IOException {
        Files.createFile(rig.folder().resolve(Task.RELEASE));
        // The checker expects ticks of every run.
        startSchedule();
        eventually(() -> assertThat(rig.cluster().stored().lastTick()).isPositive());
        calls.stopSchedule();
        eventually(() -> assertThat(rig.cluster().stored().unfinishedWork())
                .as("unfinished jobs, and wakes that may yet unblock one")
                .hasSize(unfinished));
        return testimony;
    }
}
