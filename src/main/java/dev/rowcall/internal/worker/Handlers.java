package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.BatchJobHandler;
import dev.rowcall.JobHandler;
import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.settings.ConfiguredQueues;
import dev.rowcall.internal.settings.QueueNames;
import dev.rowcall.internal.settings.StartRefused;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.function.SingletonSupplier;

/** Finds the application's handler beans, and refuses the start if any of them cannot work as it is declared. */
public final class Handlers {

    private final ConfigurableListableBeanFactory beans;
    private final Core core;
    private final SingletonSupplier<List<Handler>> all = SingletonSupplier.of(this::find);
    private final List<String> faults = new ArrayList<>();
    private final Map<String, String> beanByQueue = new HashMap<>();
    private final List<Handler> found = new ArrayList<>();

    public Handlers(ConfigurableListableBeanFactory beans, Core core) {
        this.beans = beans;
        this.core = core;
    }

    /** Looks for them at the first call, which must come after all beans exist: handlers may well inject {@code Jobs}. */
    List<Handler> all() {
        return all.obtain();
    }

    public SortedSet<String> queues() {
        return all().stream().map(Handler::queue).collect(Collectors.toCollection(TreeSet::new));
    }

    /** The configuration, read with these handlers' queues in mind. */
    public ConfiguredQueues configured() {
        return new ConfiguredQueues(core.properties(), queues());
    }

    @SuppressWarnings("unchecked")
    private List<Handler> find() {
        beans.getBeansOfType(JobHandler.class)
                .forEach((name, bean) -> add(
                        name,
                        bean,
                        JobHandler.class,
                        bean.queue(),
                        jobs -> ((JobHandler<Object>) bean).handle(jobs.get(0))));
        beans.getBeansOfType(BatchJobHandler.class)
                .forEach((name, bean) ->
                        add(name, bean, BatchJobHandler.class, bean.queue(), ((BatchJobHandler<Object>) bean)::handle));
        StartRefused.ifAny(faults);
        return List.copyOf(found);
    }

    private void add(String name, Object bean, Class<?> contract, String queue, Handler.Body body) {
        if (!QueueNames.isValid(queue)) {
            faults.add("Handler %s names the queue %s; %s.".formatted(name, BadInput.quote(queue), QueueNames.RULE));
        } else if (beanByQueue.putIfAbsent(queue, name) != null) {
            faults.add("Queue '%s' has two handlers: %s and %s. Remove one, or give it its own queue."
                    .formatted(queue, beanByQueue.get(queue), name));
        }
        Class<?> target = AopProxyUtils.ultimateTargetClass(bean);
        ResolvableType payload = payloadType(name, target, contract);
        if (payload.resolve() == null) {
            faults.add("Handler %s does not say what its payload is. Declare it as %s<YourPayload>."
                    .formatted(name, contract.getSimpleName()));
        }
        Method handle = requireNonNull(BeanUtils.findDeclaredMethodWithMinimalParameters(contract, "handle"));
        DeclaredTransactions transactions = new DeclaredTransactions(beans, core.host());
        Optional<HandlerTransaction> declared =
                transactions.declaredBy(target, handle, fault -> faults.add("Handler " + name + ' ' + fault));
        found.add(new Handler(
                queue,
                body,
                contract == BatchJobHandler.class,
                core.json().readerFor(payload),
                declared.orElseGet(transactions::standard),
                declared.isPresent()));
    }

    /** A generic class gets its type argument only from the {@code @Bean} method that makes it. */
    private ResolvableType payloadType(String name, Class<?> target, Class<?> contract) {
        ResolvableType ofClass = ResolvableType.forClass(target).as(contract).getGeneric();
        if (target.getTypeParameters().length == 0 && ofClass.resolve() != null && !ofClass.hasUnresolvableGenerics()) {
            return ofClass;
        }
        ResolvableType ofBean = beans.containsBeanDefinition(name)
                ? beans.getMergedBeanDefinition(name)
                        .getResolvableType()
                        .as(contract)
                        .getGeneric()
                : ResolvableType.NONE;
        return ofBean.resolve() != null ? ofBean : ofClass;
    }
}
