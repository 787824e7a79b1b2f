package dev.rowcall.internal.settings;

import dev.rowcall.internal.config.Application;
import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.ConfiguredQueues;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.model.QueueLoopException;
import dev.rowcall.internal.model.StoredQueue;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.FailureLog;
import dev.rowcall.internal.schedule.ConfiguredSchedules;
import dev.rowcall.internal.store.DeclarationStore;
import dev.rowcall.internal.store.QueueStore;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/**
 * Declares this process's queues and schedules in the database, and keeps them there while it runs. The stored settings
 * merge all declarations, so an old replica that restarts removes nothing that a new replica has configured.
 */
public final class ProcessRegistration {

    private static final Logger LOG = LoggerFactory.getLogger(ProcessRegistration.class);

    /** Together these overrides remove every link to another queue. The least harmful comes first. */
    private static final List<Map<String, ?>> LINK_REMOVALS = List.of(
            Map.of("events", Map.of("topic", "none")), Map.of("topics", List.of()), Map.of("deadLetterQueue", "none"));

    private final Application application;
    private final ConfiguredQueues configured;
    private final ConfiguredSchedules schedules;
    private final QueueSettingsCache settings;
    private final QueueStore store;
    private final RowcallProperties properties;
    private final BackgroundThreads threads;
    private final FailureLog failureLog;
    private final Map<String, QueueProperties> queues;
    private final DeclarationStore declarations;
    private volatile @Nullable Running running;

    /** A fingerprint of the running processes, taken when the stored settings were last updated. */
    private volatile String fleet = "";

    ProcessRegistration(
            Application application,
            ConfiguredQueues configured,
            ConfiguredSchedules schedules,
            QueueSettingsCache settings,
            QueueStore store,
            RowcallProperties properties,
            BackgroundThreads threads,
            FailureLog failureLog,
            PrivatePool pool) {
        this.application = application;
        this.configured = configured;
        this.schedules = schedules;
        this.settings = settings;
        this.store = store;
        this.properties = properties;
        this.threads = threads;
        this.failureLog = failureLog;
        this.queues = configured.given();
        List<DeclarationStore.Declaration> own = new ArrayList<>();
        queues.forEach((name, given) -> own.add(new DeclarationStore.Declaration(
                name, configured.isWorked(name), given, configured.failureQueueOf(name))));
        schedules
                .active()
                .forEach((name, given) -> own.add(new DeclarationStore.Declaration(name, false, given, null)));
        this.declarations = new DeclarationStore(pool, application, properties, own);
    }

    /** Stores the configuration and calls {@link #start}, or refuses to start and changes nothing. */
    public void register() {
        declare();
        settings.useOwnSettings(configured.settings(), this::restore);
        settings.refresh();
        start();
    }

    /** Starts to renew this process's row, and to follow the starts and stops of other processes. */
    public synchronized void start() {
        if (running == null) {
            try {
                // Do this before the application resumes. Another process may have replaced its settings meanwhile.
                followFleet();
            } catch (DataAccessException | TransactionException e) {
                failureLog.report("Storing the settings", e);
            }
            // Renewals get their own thread, because an update can wait for locks for longer than a lease.
            Running started = new Running(
                    threads.start("registration", Duration.ofSeconds(1)),
                    threads.start("declarations", Duration.ofMillis(500)));
            running = started;
            CoalescingTask update = started.updates().task(Duration.ZERO, this::followFleet);
            Duration third = properties.worker().lease().dividedBy(3);
            Runnable renewal = () -> {
                if (!declarations.renew().equals(Optional.of(fleet))) {
                    update.trigger();
                }
            };
            started.renewals().repeat(Durations.clamp(third, Duration.ZERO, QueueSettingsCache.PERIOD), renewal);
        }
    }

    /** This process's declarations stay in force until another process of the same application replaces them. */
    public synchronized void stop() {
        Running started = running;
        running = null;
        if (started != null) {
            started.updates().close();
            started.renewals().closeAfter(declarations::stop);
        }
    }

    private void declare() {
        settings.refresh();
        refuseIneffectiveHolds();
        try {
            declarations.exclusively(() -> {
                declarations.declare();
                fleet = declarations.fleet();
                refuseConflicts();
                removeReplaced(true);
                store.configure(queues.keySet(), QueueProperties.NONE);
            });
        } catch (QueueLoopException e) {
            throw new ConfigurationException("The queues' settings " + e.getMessage(), e);
        }
        settings.respectDefaultsOf(declarations.everyonesDefaults());
        schedules.storeAtStart(declarations.processId());
    }

    private void refuseIneffectiveHolds() {
        List<String> problems = new ArrayList<>();
        queues.forEach((name, given) -> {
            QueueProperties overrides =
                    settings.row(name).map(StoredQueue::overrides).orElse(QueueProperties.NONE);
            QueueProperties.merge(List.of(properties.defaults(), given, overrides))
                    .whyHoldIsVoid()
                    .ifPresent(problem -> problems.add("On the queue '%s', on-group-failure %s.%s"
                            .formatted(
                                    name,
                                    problem,
                                    overrides.equals(QueueProperties.NONE)
                                            ? ""
                                            : " An operator has overridden " + QueueStore.given(overrides) + '.')));
        });
        ConfigurationException.ifAny(problems);
    }

    private void refuseConflicts() {
        ConfigurationException.ifAny(declarations.overlaps().stream()
                .filter(DeclarationStore.Overlap::isConflict)
                .map(this::describe)
                .distinct()
                .toList());
    }

    private String describe(DeclarationStore.Overlap conflict) {
        return ("The %1$s '%2$s' belongs to the application '%3$s', and this application, '%4$s', would %5$s. Give it another"
                        + " name. To share it, to take it over, or if this is the same application under a new name, set"
                        + " rowcall.%1$ss[%2$s].shared-with=%3$s.")
                .formatted(
                        conflict.kind(),
                        conflict.name(),
                        conflict.application(),
                        application.label(),
                        conflict.mine().handles() ? "take its jobs" : "overwrite it");
    }

    private void removeReplaced(boolean atStart) {
        declarations.removeVersionOne(atStart);
        declarations.remove(declarations.overlaps().stream()
                .filter(DeclarationStore.Overlap::isReplaced)
                .toList());
    }

    private void followFleet() {
        Optional<String> now = declarations.renew();
        if (now.isEmpty() || !now.get().equals(fleet)) {
            update(now.isEmpty());
            fleet = now.orElse("");
            settings.refresh();
        }
    }

    /** Declares the queues again after one was deleted, or a test's cleanup removed its row. */
    private void restore() {
        if (running != null) {
            update(true);
        }
    }

    private void update(boolean declareAgain) {
        declarations.exclusively(() -> {
            if (declareAgain) {
                declarations.declare();
            }
            removeReplaced(false);
        });
        try {
            configure(queues.keySet(), Map.of());
        } catch (QueueLoopException e) {
            queues.keySet().forEach(this::configureWithoutLoop);
        }
        settings.respectDefaultsOf(declarations.everyonesDefaults());
        schedules.storeChanged(declarations.processId());
    }

    /** Deleting a queue deletes its overrides, which may have been all that kept the settings from forming a loop. */
    private void configureWithoutLoop(String queue) {
        Map<String, Object> overrides = new HashMap<>();
        for (Map<String, ?> removal : LINK_REMOVALS) {
            try {
                configure(List.of(queue), overrides);
                return;
            } catch (QueueLoopException e) {
                LOG.error(
                        "The queue '{}' is stored without {}, for its settings {}",
                        queue,
                        removal.keySet(),
                        e.getMessage());
                overrides.putAll(removal);
            }
        }
        configure(List.of(queue), overrides);
    }

    private void configure(Collection<String> names, Map<String, ?> overrides) {
        declarations.exclusively(() -> store.configure(names, QueueProperties.of(overrides)));
    }

    private record Running(BackgroundThread renewals, BackgroundThread updates) {}
}
