package dev.rowcall.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.faults.checker.History;
import dev.rowcall.faults.checker.Report;
import dev.rowcall.faults.checker.Witness;
import dev.rowcall.faults.load.Fault;
import dev.rowcall.faults.load.Load;
import dev.rowcall.faults.rig.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** The mixed workload on three workers, under every kind of fault. Its last quarter goes through PgBouncer. */
@Isolated
class RandomFaults {
    private static final long SEED = Long.getLong("faults.seed", System.nanoTime() % 1_000_000);
    private static final int JOBS = Integer.getInteger("faults.jobs", 50_000);
    private static final int FAULTS = Integer.getInteger("faults.count", 50);
    private static final int RATE = Integer.getInteger("faults.rate", 800);
    private static final List<List<Fault>> DECKS = List.of(Fault.OF_WORKERS, Fault.OF_DATABASE, Fault.OF_NETWORK);

    @Test
    void everyPromiseHolds() throws Exception {
        System.out.println("The faults follow -Dfaults.seed=" + SEED);
        try (Rig rig = new Rig("random")) {
            rig.cluster().addStandby();
            rig.start(3, "rowcall.queues.accounts.jobs-per-transaction=5");
            Witness.install(rig.cluster().jdbc());
            long began = System.nanoTime();
            try (Load load = new Load(rig, SEED, RATE)) {
                inflictAll(load);
                load.settle(Duration.ofMinutes(1));

                History history = History.read(rig, load.testimony());
                Report report = new Report(history);
                rig.publish(report.text("Seed %d, PostgreSQL %s, %d s"
                        .formatted(
                                SEED,
                                rig.cluster().jdbc().queryForObject("SHOW server_version", String.class),
                                TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began))));
                assertThat(history.violations().values().stream()
                                .flatMap(ofRule -> ofRule.stream().limit(3)))
                        .as("the first violations of each rule, with -Dfaults.seed=%d", SEED)
                        .isEmpty();
                assertThat(List.of("jobs with the error `worker lost`", "SQS deliveries that were not the first"))
                        .allSatisfy(hardCase -> assertThat(report.met().get(hardCase))
                                .as(hardCase)
                                .isPositive());
                assertThat(rig.cluster().number("SELECT count(*) FROM flow_effect WHERE got <> 0"))
                        .as("steps after a signal")
                        .isPositive();
            }
        }
    }

    private static void inflictAll(Load load) throws Exception {
        DoubleSupplier ofJobs = () -> (double) load.jobs() / JOBS;
        DoubleSupplier ofFaults = () -> (double) load.testimony().faults.size() / FAULTS;
        DoubleSupplier done = () -> Math.min(ofJobs.getAsDouble(), ofFaults.getAsDouble());
        // Spread over the jobs, or the workers would spend the cores on starting.
        BooleanSupplier isDue = () -> ofFaults.getAsDouble() < ofJobs.getAsDouble() + 0.15;
        load.inflict(
                DECKS,
                isDue,
                () -> done.getAsDouble() >= 0.65
                        && DECKS.stream().flatMap(List::stream).allMatch(fault -> load.count(fault) > 0));
        // Some kills by themselves, to time a recovery that nothing else delays.
        for (int i = 0; i < FAULTS / 50; i++) {
            long kills = load.count(Fault.KILL);
            load.rest(Rig.LEASE.plusSeconds(1));
            load.inflict(List.of(List.of(Fault.KILL)), () -> load.count(Fault.KILL) > kills);
            load.rest(Rig.LEASE.dividedBy(2));
        }
        load.inflict(List.of(List.of(Fault.PGBOUNCER)), () -> load.count(Fault.PGBOUNCER) > 0);
        long unpooled = load.jobs();
        long faultsUnpooled = load.testimony().faults.size();
        LongSupplier faultsLacking = () -> FAULTS / 5 - (load.testimony().faults.size() - faultsUnpooled);
        load.inflict(
                DECKS,
                () -> isDue.getAsBoolean() || faultsLacking.getAsLong() > 0,
                () -> done.getAsDouble() >= 1 && load.jobs() - unpooled >= JOBS / 4 && faultsLacking.getAsLong() <= 0);
    }
}
