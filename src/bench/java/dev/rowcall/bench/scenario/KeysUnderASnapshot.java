package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Host;
import dev.rowcall.bench.contender.Payload;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.OldSnapshot;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** A long drain of 1,000 groups or tenants while a snapshot is held, and then the first job of a process that starts late. */
public final class KeysUnderASnapshot implements Scenario {

    private static final int KEYS = 1000;
    private static final int IN_A_CALL = 50_000;
    private static final Duration LONGEST = Duration.ofMinutes(15);

    @Override
    public String name() {
        return "snapshot-keys";
    }

    @Override
    public void run(Bench bench) throws Exception {
        int jobs = bench.size(1_000_000, 4000);
        for (Key key : Key.values()) {
            bench.warmUp(name(), List.of(key), any -> drain(bench, key, jobs / 10));
            Held held = bench.turn("held", key, any -> drainHeld(bench, key, jobs));
            Drained free = bench.turn("not held", key, any -> drain(bench, key, jobs));
            Figure rate = bench.report().figure(key, List.of(held.drain()), "jobs/s", Drained::rate);
            Figure against = bench.report().figure(key + ", no snapshot held", List.of(free), "jobs/s", Drained::rate);
            bench.report().ratio(key + ": 70% of the rate without it", rate, against, ratio -> ratio >= 0.7);
            Figure first = bench.report()
                    .figure(key + ", a late starter", List.of(held.lateStart()), "ms", turn -> turn.late(100));
            bench.report().value(key + ": a late starter runs its first job within 5 s", first, ms -> ms <= 5000);
        }
    }

    private static Drained drain(Bench bench, Key key, int jobs) throws InterruptedException {
        try (Turn turn = bench.begin(ROWCALL)) {
            fill(turn, key, jobs);
            turn.start();
            return turn.await(jobs, LONGEST);
        }
    }

    private static Held drainHeld(Bench bench, Key key, int jobs) throws Exception {
        try (Turn turn = bench.begin(ROWCALL)) {
            fill(turn, key, jobs);
            try (OldSnapshot snapshot = new OldSnapshot(turn)) {
                turn.start();
                Drained drained = turn.await(jobs, LONGEST);
                if (key == Key.GROUPS) {
                    Groups.checkOrder(turn);
                }
                Child late = turn.open(Setup.EMPTY_JOBS);
                late.ask(new EnqueueAndWork(key));
                return new Held(drained, turn.awaitStarts(1));
            }
        }
    }

    private static void fill(Turn turn, Key key, int jobs) {
        Child worker = turn.open(Setup.EMPTY_JOBS);
        for (int first = 1; first <= jobs; first += IN_A_CALL) {
            worker.ask(new Fill(key, first, Math.min(first + IN_A_CALL - 1, jobs)));
        }
    }

    private record Held(Drained drain, Drained lateStart) {}

    enum Key {
        GROUPS,
        TENANTS;

        NewJob job(Payload payload) {
            NewJob job = NewJob.of(Setup.QUEUE, payload);
            String key = "k" + payload.n() % KEYS;
            return this == GROUPS ? job.group(key) : job.tenant(key);
        }

        @Override
        public String toString() {
            return this == GROUPS ? "groups" : "tenants";
        }
    }

    record Fill(Key key, int first, int last) implements Command<Void> {
        @Override
        public Void run(Host host) {
            host.bean(Jobs.class)
                    .enqueueAll(IntStream.rangeClosed(first, last)
                            .mapToObj(n -> key.job(new Payload(n, 0)))
                            .toList());
            return null;
        }
    }

    record EnqueueAndWork(Key key) implements Command<Void> {
        @Override
        public Void run(Host host) throws Exception {
            host.bean(Jobs.class).enqueue(key.job(new Payload(1, Payload.now())));
            return new Command.Work().run(host);
        }
    }
}
