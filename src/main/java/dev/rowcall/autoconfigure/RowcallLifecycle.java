package dev.rowcall.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Application;
import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.monitoring.QueueDepths;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.FailureLog;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.NotificationListener;
import dev.rowcall.internal.schedule.ConfiguredSchedules;
import dev.rowcall.internal.settings.ProcessRegistration;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.WorkerStatus;
import dev.rowcall.internal.store.connection.ReadOnlySessions;
import dev.rowcall.internal.worker.HandlerRegistry;
import dev.rowcall.internal.worker.Heartbeat;
import dev.rowcall.internal.worker.InlineWorker;
import dev.rowcall.internal.worker.Worker;
import dev.rowcall.internal.worker.WorkerCapacity;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;

/** Starts the background work once the application is ready, and stops it before anything that handlers use. */
final class RowcallLifecycle
        implements SmartLifecycle,
                SmartInitializingSingleton,
                DisposableBean,
                ApplicationListener<ApplicationReadyEvent> {

    private static final Logger LOG = LoggerFactory.getLogger(RowcallLifecycle.class);

    private final ApplicationContext context;
    private final Core core;
    private final HandlerRegistry handlers;
    private final LongPollService consumers;
    private final QueueDepths depths;

    /** What to stop, the last started first. */
    private final Deque<Runnable> stops = new ArrayDeque<>();

    private @Nullable ProcessRegistration registration;
    private boolean ready;
    private volatile boolean running;
    private volatile @Nullable Worker worker;
    private volatile @Nullable NotificationListener listener;

    RowcallLifecycle(
            ApplicationContext context,
            Core core,
            HandlerRegistry handlers,
            LongPollService consumers,
            QueueDepths depths) {
        this.consumers = consumers;
        this.context = context;
        this.core = core;
        this.handlers = handlers;
        this.depths = depths;
        // Only SpringApplication registers this bean, and only it ever says that the application is ready.
        this.ready = !context.containsLocalBean("springApplicationArguments");
    }

    @Override
    public void afterSingletonsInstantiated() {
        context.getBeansOfType(AbstractPlatformTransactionManager.class).forEach((name, manager) -> {
            if (manager.getTransactionSynchronization() == AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER
                    && core.host().isManagedBy(manager)) {
                throw new ConfigurationException(
                        "The transaction manager " + name
                                + " has SYNCHRONIZATION_NEVER, so Rowcall cannot take part in its transactions. Remove that setting.");
            }
        });
        registration = ProcessRegistration.of(core, application(), handlers.configured());
    }

    private Application application() {
        String name = context.getEnvironment()
                .getProperty("spring.application.name", "")
                .strip();
        BeanFactory beans = context.getAutowireCapableBeanFactory();
        List<String> packages = AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of();
        return new Application(name.isEmpty() ? null : name, packages.isEmpty() ? "application" : packages.get(0));
    }

    @Override
    public synchronized void onApplicationEvent(ApplicationReadyEvent event) {
        if (event.getApplicationContext().equals(context) && !ready) {
            ready = true;
            if (running) {
                begin();
            }
        }
    }

    @Override
    public synchronized void start() {
        requireNonNull(registration).start();
        if (!running && ready) {
            begin();
        }
        running = true;
    }

    @Override
    public synchronized void stop() {
        running = false;
        while (!stops.isEmpty()) {
            stops.pop().run();
        }
        worker = null;
        listener = null;
        destroy();
        core.pool().rest();
    }

    /** Spring does not call {@link #stop} for an application that fails before it has started. */
    @Override
    public void destroy() {
        if (registration != null) {
            registration.stop();
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    Optional<Worker> worker() {
        return Optional.ofNullable(worker);
    }

    Optional<NotificationListener> listener() {
        return Optional.ofNullable(listener);
    }

    private void begin() {
        followSettings();
        watchFailures();
        RowcallProperties properties = core.properties();
        boolean testKitDrives = context.getBeanNamesForType(InlineWorker.class).length > 0;
        boolean works = properties.worker().enabled() && !handlers.queues().isEmpty() && !testKitDrives;
        long scheduleSet = ConfiguredSchedules.setOf(properties);
        boolean ticks = scheduleSet != 0 && !testKitDrives;
        if (!works && !ticks && !properties.http().enabled()) {
            return;
        }
        Set<String> handled = works ? handlers.queues() : Set.of();
        Heartbeat upkeep = Heartbeat.start(
                core,
                () -> new WorkerStatus(
                        scheduleSet,
                        handled,
                        consumers.queues(),
                        listener().map(NotificationListener::hears).orElse(null)));
        stops.push(upkeep::stop);
        if (!testKitDrives) {
            upkeep.startSchedules();
        }
        NotificationListener made =
                properties.notifications().enabled() ? new NotificationListener(core.signals(), core.loops()) : null;
        if (made != null) {
            stops.push(made::stop);
        }
        if (works) {
            startWorker(upkeep);
        }
        if (properties.http().enabled()) {
            consumers.start();
            stops.push(consumers::stop);
        }
        if (made != null) {
            // Last, so that all have subscribed when it says that signals may have been missed.
            made.start();
            listener = made;
        }
    }

    private void followSettings() {
        BackgroundThread loop = core.loops().start("settings");
        CoalescingTask refresh =
                loop.every(QueueSettingsCache.PERIOD, () -> core.meters().retain(this::refreshQueues));
        Runnable unsubscribe = core.signals().subscribe(signal -> {
            if (signal.kind() == Notification.Kind.CHANGED) {
                refresh.ring();
            }
        });
        stops.push(() -> {
            unsubscribe.run();
            loop.stop(Duration.ZERO);
        });
    }

    /** Returns the queues that exist, or that a handler will bring back. */
    private Set<String> refreshQueues() {
        Set<String> stored = core.settings().refresh().keySet();
        depths.register(stored);
        Set<String> existing = new HashSet<>(stored);
        existing.addAll(handlers.queues());
        return existing;
    }

    /** On a loop of its own, because it may wait for a connection of the host's pool. */
    private void watchFailures() {
        FailureLog failureLog = core.loops().failureLog();
        ReadOnlySessions readOnly = core.host().readOnlySessions();
        failureLog.onReadOnly(readOnly::suspect);
        BackgroundThread loop = core.loops().start("failures");
        loop.every(Duration.ofSeconds(1), failureLog.attempts()::countDue);
        loop.every(Duration.ofSeconds(1), () -> {
            if (readOnly.isSuspected()) {
                // Until the database takes writes, new connections would be no better.
                core.pool().checkWritable();
                readOnly.discard();
            }
        });
        stops.push(() -> {
            loop.stop(Duration.ZERO);
            failureLog.attempts().countAll();
        });
    }

    private void startWorker(Heartbeat upkeep) {
        Worker started = new Worker(
                core, upkeep, handlers, WorkerCapacity.of(core.properties().worker(), poolSize()));
        started.start();
        stops.push(() -> {
            LOG.info(
                    "Worker {} stops; running jobs have {} to finish",
                    upkeep.id().name(),
                    Durations.format(core.properties().worker().shutdownGrace()));
            started.stop();
        });
        worker = started;
        LOG.info("Worker {} handles the queues {}", upkeep.id().name(), handlers.queues());
    }

    /** A pool that will not say is taken for one of Hikari's default size. */
    private int poolSize() {
        return context.getBeanProvider(DataSourcePoolMetadataProvider.class).stream()
                .map(provider -> provider.getDataSourcePoolMetadata(core.host().dataSource()))
                .filter(Objects::nonNull)
                .map(DataSourcePoolMetadata::getMax)
                .filter(max -> max != null && max > 0)
                .findFirst()
                .orElse(10);
    }
}
