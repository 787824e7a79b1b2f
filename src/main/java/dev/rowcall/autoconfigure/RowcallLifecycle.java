package dev.rowcall.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.consumer.ConsumerPoller;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.consumer.VisibilityReaper;
import dev.rowcall.internal.maintenance.MaintenanceBeans;
import dev.rowcall.internal.maintenance.SettingsRefresher;
import dev.rowcall.internal.ordering.UnblockTimer;
import dev.rowcall.internal.runtime.FailureWatch;
import dev.rowcall.internal.runtime.NotificationListener;
import dev.rowcall.internal.runtime.PrivateContext;
import dev.rowcall.internal.runtime.SchedulingBeans;
import dev.rowcall.internal.runtime.Subscriptions;
import dev.rowcall.internal.schedule.ConfiguredSchedules;
import dev.rowcall.internal.schedule.ScheduleTicker;
import dev.rowcall.internal.settings.ProcessRegistration;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.worker.HandlerRegistry;
import dev.rowcall.internal.worker.InlineWorker;
import dev.rowcall.internal.worker.Worker;
import dev.rowcall.internal.worker.WorkerBeans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;

/** Starts the background beans once the application is ready, and stops them before anything that handlers use. */
final class RowcallLifecycle
        implements SmartLifecycle,
                SmartInitializingSingleton,
                DisposableBean,
                ApplicationListener<ApplicationReadyEvent> {

    private final ApplicationContext context;
    private final PrivateContext engine;
    private @Nullable ProcessRegistration registration;
    private boolean ready;
    private volatile boolean running;

    /** A new one for each start, so that a restarted application is a new worker. */
    private @Nullable PrivateContext background;

    private volatile @Nullable Worker worker;

    RowcallLifecycle(ApplicationContext context, PrivateContext engine) {
        this.context = context;
        this.engine = engine;
        // Only SpringApplication registers this bean, and only it ever says that the application is ready.
        this.ready = !context.containsLocalBean("springApplicationArguments");
    }

    @Override
    public void afterSingletonsInstantiated() {
        context.getBeansOfType(AbstractPlatformTransactionManager.class).forEach((name, manager) -> {
            if (manager.getTransactionSynchronization() == AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER
                    && engine.get(HostDatabase.class).isManagedBy(manager)) {
                throw new ConfigurationException(
                        "The transaction manager " + name
                                + " has SYNCHRONIZATION_NEVER, so Rowcall cannot take part in its transactions. Remove that setting.");
            }
        });
        ProcessRegistration made = engine.get(ProcessRegistration.class);
        made.register();
        registration = made;
    }

    @Override
    public synchronized void onApplicationEvent(ApplicationReadyEvent event) {
        if (event.getApplicationContext().equals(context) && !ready) {
            ready = true;
            if (running) {
                startBackground();
            }
        }
    }

    @Override
    public synchronized void start() {
        requireNonNull(registration).start();
        if (!running && ready) {
            startBackground();
        }
        running = true;
    }

    @Override
    public synchronized void stop() {
        running = false;
        if (background != null) {
            engine.get(LongPollService.class).stop();
            // The worker stops first, while its heartbeat and its watchdog still run.
            background.find(Worker.class).ifPresent(Worker::stop);
            background.close();
        }
        background = null;
        worker = null;
        destroy();
        engine.get(PrivatePool.class).closeIdleConnections();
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

    private void startBackground() {
        RowcallProperties properties = engine.get(RowcallProperties.class);
        boolean testKitDrives = context.getBeanNamesForType(InlineWorker.class).length > 0;
        boolean works = properties.worker().enabled()
                && !engine.get(HandlerRegistry.class).queues().isEmpty()
                && !testKitDrives;
        boolean ticks = engine.get(ConfiguredSchedules.class).fingerprint() != 0 && !testKitDrives;
        // A process that only enqueues has no row among the workers, and leaves the maintenance to others.
        boolean isMember = works || ticks || properties.http().enabled();

        List<Class<?>> beans =
                new ArrayList<>(List.of(SchedulingBeans.class, SettingsRefresher.class, FailureWatch.class));
        if (isMember) {
            engine.get(PrivatePool.class).keepOpen();
            beans.addAll(List.of(
                    WorkerBeans.Membership.class, VisibilityReaper.class, UnblockTimer.class, MaintenanceBeans.class));
        }
        if (isMember && !testKitDrives) {
            beans.add(ScheduleTicker.class);
        }
        if (works) {
            beans.add(WorkerBeans.Background.class);
        }
        if (properties.http().enabled()) {
            beans.add(ConsumerPoller.class);
        }
        beans.add(Subscriptions.class);
        if (isMember && properties.notifications().enabled()) {
            beans.add(NotificationListener.class);
        }
        background = engine.newChild()
                .withProperty(
                        "rowcall.worker.poll-interval", properties.worker().pollInterval())
                .start(beans.toArray(Class<?>[]::new));
        worker = background.find(Worker.class).orElse(null);
    }
}
