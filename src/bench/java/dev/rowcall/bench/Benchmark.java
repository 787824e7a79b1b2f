package dev.rowcall.bench;

import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Options;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.scenario.BesideABacklog;
import dev.rowcall.bench.scenario.BesideABurst;
import dev.rowcall.bench.scenario.BulkEnqueue;
import dev.rowcall.bench.scenario.BusinessTransactions;
import dev.rowcall.bench.scenario.ConsolePages;
import dev.rowcall.bench.scenario.DelayedJobs;
import dev.rowcall.bench.scenario.EmptyJobs;
import dev.rowcall.bench.scenario.FleetLimits;
import dev.rowcall.bench.scenario.Groups;
import dev.rowcall.bench.scenario.HeldSnapshot;
import dev.rowcall.bench.scenario.IdleQueues;
import dev.rowcall.bench.scenario.Inserts;
import dev.rowcall.bench.scenario.KeysUnderASnapshot;
import dev.rowcall.bench.scenario.LargeBacklog;
import dev.rowcall.bench.scenario.Latency;
import dev.rowcall.bench.scenario.ManySchedules;
import dev.rowcall.bench.scenario.OrderedTopic;
import dev.rowcall.bench.scenario.OverHttp;
import dev.rowcall.bench.scenario.OverSqs;
import dev.rowcall.bench.scenario.Scaling;
import dev.rowcall.bench.scenario.SignalLatency;
import dev.rowcall.bench.scenario.Sleepers;
import dev.rowcall.bench.scenario.TenantLimits;
import dev.rowcall.bench.scenario.TenantPages;
import dev.rowcall.bench.scenario.TickBurst;
import dev.rowcall.bench.scenario.TransactionalSteps;
import dev.rowcall.bench.scenario.Workflows;
import java.util.List;
import java.util.Locale;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** Runs the chosen scenarios, and exits with 1 if a check of any of them failed. */
public final class Benchmark {

    private static final List<Scenario> SCENARIOS = List.of(
            new EmptyJobs(),
            new Inserts(),
            new BulkEnqueue(),
            new BusinessTransactions(),
            new Latency(),
            new DelayedJobs(),
            new HeldSnapshot(),
            new KeysUnderASnapshot(),
            new LargeBacklog(),
            new IdleQueues(),
            new Scaling(),
            new OverHttp.Answer(),
            new OverHttp.Crowd(),
            new OverHttp.Batches(),
            new OverSqs(),
            new Groups(),
            new BesideABacklog(),
            new BesideABurst(),
            new FleetLimits(),
            new TenantLimits(),
            new Workflows(),
            new TransactionalSteps(),
            new SignalLatency(),
            new Sleepers(),
            new OrderedTopic(),
            new ManySchedules(),
            new TickBurst(),
            new TenantPages(),
            new ConsolePages());

    private Benchmark() {}

    public static void main(String[] arguments) {
        // A decimal comma would break the chart.
        Locale.setDefault(Locale.ROOT);
        LoggingSystem.get(Benchmark.class.getClassLoader()).setLogLevel(LoggingSystem.ROOT_LOGGER_NAME, LogLevel.WARN);
        // A killed Maven tells nobody. Exiting runs the hooks that stop the contenders and the database.
        ProcessHandle.current().parent().ifPresent(maven -> maven.onExit().thenRun(() -> System.exit(1)));
        boolean sound = true;
        try {
            List<Scenario> scenarios = Options.chosen("bench", SCENARIOS, Scenario::name);
            try (Bench bench = new Bench(Options.read())) {
                for (Scenario scenario : scenarios) {
                    sound &= bench.run(scenario);
                }
            }
        } catch (Throwable e) {
            e.printStackTrace();
            sound = false;
        }
        System.exit(sound ? 0 : 1);
    }
}
