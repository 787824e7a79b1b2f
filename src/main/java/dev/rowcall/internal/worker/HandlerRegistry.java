package dev.rowcall.internal.worker;

import dev.rowcall.ApplicationEventHandler;
import dev.rowcall.BatchJobHandler;
import dev.rowcall.JobHandler;
import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.monitoring.JobMeters;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.ScopeNotActiveException;
import org.springframework.core.ResolvableType;
import org.springframework.util.function.SingletonSupplier;

/** Finds the application's handler beans, and fails the start if any of them cannot work as declared. */
public final class HandlerRegistry {

    private static final Logger LOG = LoggerFactory.getLogger(HandlerRegistry.class);

    private final ApplicationBeans application;
    private final HostDatabase host;
    private final PayloadCodec codec;
    private final QueueSettingsCache settings;
    private final JobMeters meters;
    private final ConfigurableListableBeanFactory beans;
    // Lazy, because the search must wait until all beans exist: a handler may inject Jobs.
    private final SingletonSupplier<List<Handler>> handlers = SingletonSupplier.of(this::find);
    private final List<String> problems = new ArrayList<>();
    private final Map<String, String> beanByQueue = new HashMap<>();
    private final List<Handler> found = new ArrayList<>();

    HandlerRegistry(
            ApplicationBeans application,
            HostDatabase host,
            PayloadCodec codec,
            QueueSettingsCache settings,
            JobMeters meters) {
        this.application = application;
        this.host = host;
        this.codec = codec;
        this.settings = settings;
        this.meters = meters;
        this.beans = application.factory();
    }

    public SortedSet<String> queues() {
        return handlers.obtain().stream().map(Handler::queue).collect(Collectors.toCollection(TreeSet::new));
    }

    /** The queues whose handler has an {@code onFailure}. */
    Set<String> queuesWithHook() {
        return handlers.obtain().stream()
                .flatMap(handler -> Stream.ofNullable(handler.hookOf()))
                .collect(Collectors.toSet());
    }

    /** Creates an empty {@link WorkerQueue} for each handler. */
    List<WorkerQueue> newQueues() {
        return handlers.obtain().stream()
                .map(handler -> new WorkerQueue(
                        handler,
                        settings,
                        meters.of(handler.queue()),
                        application.interceptors().size()))
                .toList();
    }

    private List<Handler> find() {
        Stream.of(JobHandler.class, BatchJobHandler.class)
                .flatMap(contract -> HandlerBean.allIn(beans, contract))
                .forEach(handler -> {
                    try {
                        add(handler);
                    } catch (ScopeNotActiveException e) {
                        problems.add(
                                ("Handler %s has a scope, such as a request's, that is not active where jobs run. Make it a"
                                                + " singleton, and pass what it needs in the job's payload or headers.")
                                        .formatted(handler.name()));
                    }
                });
        ConfigurationException.ifAny(problems);
        return List.copyOf(found);
    }

    private void add(HandlerBean handler) {
        if (handler.isBlankMock()) {
            LOG.info("Handler {} is a mock that names no queue, so its jobs wait", handler.name());
            return;
        }
        Consumer<String> report = problem -> problems.add("Handler " + handler.name() + ' ' + problem);
        ResolvableType payload = handler.payloadType(beans);
        if (payload.resolve() == null) {
            report.accept("does not say what its payload is. Declare it as %s<YourPayload>."
                    .formatted(handler.contract().getSimpleName()));
        } else if (handler.instance() instanceof ApplicationEventHandler) {
            EventForwarder.problemWith(payload.toClass())
                    .ifPresentOrElse(
                            problem -> report.accept("listens for " + problem),
                            () -> codec.problemsWithEvent(payload).forEach(report));
        } else {
            codec.problemsWith(payload).forEach(report);
        }
        String queue = handler.queue();
        if (!QueueNames.isValid(queue)) {
            report.accept("names the queue %s; %s.".formatted(ValidationException.quote(queue), QueueNames.RULE));
        }
        addMethod(handler, payload, report);
        if (QueueNames.isValid(queue)) {
            handler.hook()
                    .ifPresent(hook -> addMethod(
                            hook,
                            payload,
                            problem -> problems.add("The onFailure of handler " + handler.name() + ' ' + problem)));
        }
    }

    private void addMethod(HandlerBean handler, ResolvableType payload, Consumer<String> report) {
        DeclaredTransactions transactions = new DeclaredTransactions(beans, host);
        Optional<HandlerTransaction> declared =
                transactions.declaredBy(handler.targetClass(), handler.method(), report);
        HandlerAdvice.findProblem(handler, declared.isPresent()).ifPresent(report);
        String queue = handler.queue();
        if (QueueNames.isValid(queue) && beanByQueue.putIfAbsent(queue, handler.name()) != null) {
            problems.add("Queue '%s' has two handlers: %s and %s. Remove one, or give it its own queue."
                    .formatted(queue, beanByQueue.get(queue), handler.name()));
        }
        found.add(new Handler(
                queue,
                HandlerAdvice.body(handler, beans, queue, declared.isPresent()),
                handler.contract() == BatchJobHandler.class && handler.hookOf() == null,
                handler.hookOf(),
                codec.readerFor(payload),
                declared.orElseGet(transactions::forCompleteWith),
                declared.isPresent()));
    }
}
