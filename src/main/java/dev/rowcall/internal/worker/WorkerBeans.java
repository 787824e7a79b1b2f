package dev.rowcall.internal.worker;

import dev.rowcall.internal.config.ConfiguredQueues;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.schedule.ConfiguredSchedules;
import dev.rowcall.internal.store.ClaimTokens;
import dev.rowcall.internal.store.WorkerStatus;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** The worker's beans that live as long as the application. The nested classes hold those made anew at each start. */
@Import({
    HandlerRegistry.class,
    JobRescuer.class,
    ProgressService.class,
    StepRecorder.class,
    StepTransactions.class,
    RunningJob.Services.class
})
public final class WorkerBeans {

    @Bean
    ConfiguredQueues configuredQueues(RowcallProperties properties, HandlerRegistry handlers) {
        return new ConfiguredQueues(properties, handlers.queues(), handlers.queuesWithHook());
    }

    /** Makes this process known to the others, even if it runs no handlers. */
    @Import({ClaimTokens.class, Heartbeat.class})
    public static final class Membership {

        /** Creating the heartbeat here starts it before the beans listed after this class, and stops it after them. */
        Membership(Heartbeat heartbeat) {
            heartbeat.start();
        }

        @Bean
        static WorkerId workerId() {
            return WorkerId.next();
        }

        @Bean
        static Supplier<WorkerStatus> status(
                ConfiguredSchedules schedules,
                Optional<Dispatcher> dispatcher,
                LongPollService consumers,
                Notifier notifier) {
            Set<String> handled = new TreeSet<>(
                    dispatcher.map(running -> running.cursors().keySet()).orElse(Set.of()));
            return () -> new WorkerStatus(
                    schedules.fingerprint(),
                    handled,
                    consumers.queues(),
                    notifier.areArriving().orElse(null));
        }
    }

    /** Runs handlers in the background. */
    @Import({Attempts.class, JobPoller.class, Dispatcher.class, Watchdog.class, Reconciler.class, Worker.class})
    public static final class Background {

        @Bean
        HandlerThreads handlerThreads() {
            return HandlerThreads.create();
        }

        @Bean
        WorkerCapacity capacity(RowcallProperties properties, HostDatabase host, ApplicationBeans application) {
            return WorkerCapacity.of(properties.worker(), host.dataSource(), application.factory());
        }
    }

    /** Runs handlers on a test's thread. */
    @Import({Attempts.class, ClaimTokens.class, HandlerThreads.Inline.class, InlineWorker.class})
    public static final class Inline {

        @Bean
        WorkerId workerId() {
            return WorkerId.next();
        }
    }

    @Import({
        HeldJobs.class,
        HandlerCall.Services.class,
        JobExecutor.class,
        JobCompleter.class,
        HandlerFailures.class,
        CompletionSynchronization.Factory.class
    })
    static final class Attempts {}
}
