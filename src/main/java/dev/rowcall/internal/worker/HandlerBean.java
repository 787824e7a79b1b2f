package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.BatchJobHandler;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.store.connection.Proxies;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A handler as the application has it, with the proxies that Spring has put around it.
 *
 * @param contract {@code JobHandler} or {@code BatchJobHandler}
 * @param hookOf the bean's queue if this stands for its {@code onFailure}, or null for its {@code handle}
 */
record HandlerBean(
        String name,
        Object bean,
        Class<?> contract,
        @Nullable String hookOf) {

    /** Finds the handler beans. It skips the target of a scoped proxy, which is a bean too. */
    static Stream<HandlerBean> allIn(ListableBeanFactory beans, Class<?> contract) {
        return named(name -> true, beans, contract);
    }

    /** Like {@link #allIn}, but makes only the beans whose names pass the test. */
    static Stream<HandlerBean> named(Predicate<String> wanted, ListableBeanFactory beans, Class<?> contract) {
        return Stream.of(beans.getBeanNamesForType(contract))
                .filter(name -> !ScopedProxyUtils.isScopedTarget(name) && wanted.test(name))
                .map(name -> new HandlerBean(name, beans.getBean(name), contract, null))
                .filter(handler -> contract.isInstance(handler.bean()));
    }

    /** Returns the bean, or its scope's current instance. Throws if the scope, such as a request's, is not active. */
    Object instance() {
        return bean instanceof ScopedObject scoped ? scoped.getTargetObject() : bean;
    }

    Class<?> targetClass() {
        return AopProxyUtils.ultimateTargetClass(instance());
    }

    /** The contract's method that jobs go to. */
    Method method() {
        return requireNonNull(
                BeanUtils.findDeclaredMethodWithMinimalParameters(contract, hookOf == null ? "handle" : "onFailure"));
    }

    /** The same bean as the handler of its own failure queue, if it overrides {@code onFailure}. */
    Optional<HandlerBean> hook() {
        HandlerBean hook = new HandlerBean(name, bean, contract, queue());
        return Optional.of(hook)
                .filter(any -> AopUtils.getMostSpecificMethod(hook.method(), targetClass())
                                .getDeclaringClass()
                        != contract);
    }

    /** Finds the payload type. A generic class gets its type argument only from its {@code @Bean} method. */
    ResolvableType payloadType(ConfigurableListableBeanFactory beans) {
        Class<?> target = targetClass();
        String defined = bean instanceof ScopedObject ? ScopedProxyUtils.getTargetBeanName(name) : name;
        ResolvableType ofClass = ResolvableType.forClass(target).as(contract).getGeneric();
        if (target.getTypeParameters().length == 0 && ofClass.resolve() != null && !ofClass.hasUnresolvableGenerics()) {
            return ofClass;
        }
        ResolvableType ofBean = beans.containsBeanDefinition(defined)
                ? beans.getMergedBeanDefinition(defined)
                        .getResolvableType()
                        .as(contract)
                        .getGeneric()
                : ResolvableType.NONE;
        return ofBean.resolve() != null ? ofBean : ofClass;
    }

    /** Bypasses the proxies, because advice on the whole class, such as an access rule, is meant only for jobs. */
    Object target() {
        return Proxies.targetOf(instance());
    }

    String queue() {
        if (hookOf != null) {
            return QueueNames.failureQueueOf(hookOf);
        }
        Object target = target();
        return contract == JobHandler.class ? ((JobHandler<?>) target).queue() : ((BatchJobHandler<?>) target).queue();
    }

    @SuppressWarnings("unchecked")
    void handle(List<Job<Object>> jobs) throws Exception {
        if (hookOf != null && contract == JobHandler.class) {
            ((JobHandler<Object>) bean).onFailure(HookCall.of(jobs.get(0), hookOf));
        } else if (hookOf != null) {
            ((BatchJobHandler<Object>) bean).onFailure(HookCall.of(jobs.get(0), hookOf));
        } else if (contract == JobHandler.class) {
            ((JobHandler<Object>) bean).handle(jobs.get(0));
        } else {
            ((BatchJobHandler<Object>) bean).handle(jobs);
        }
    }

    /** Runs the action on the current instance, and on each instance that the bean's scope creates later. */
    void forEachInstance(ConfigurableBeanFactory beans, Consumer<Object> action) {
        action.accept(instance());
        if (bean instanceof ScopedObject) {
            beans.addBeanPostProcessor(new BeanPostProcessor() {
                @Override
                public Object postProcessAfterInitialization(Object created, String createdName) {
                    if (createdName.equals(ScopedProxyUtils.getTargetBeanName(name))) {
                        action.accept(created);
                    }
                    return created;
                }
            });
        }
    }

    /** Whether the bean is a mock with no stubs. Calling {@code queue()} to find out would count as an interaction. */
    boolean isBlankMock() {
        ClassLoader loader = bean.getClass().getClassLoader();
        if (!ClassUtils.isPresent("org.mockito.Mockito", loader)) {
            return false;
        }
        Method mockingDetails = ClassUtils.getMethod(
                ClassUtils.resolveClassName("org.mockito.Mockito", loader), "mockingDetails", Object.class);
        Object details = ReflectionUtils.invokeMethod(mockingDetails, null, target());
        Function<String, @Nullable Object> detail = name ->
                ReflectionUtils.invokeMethod(ClassUtils.getMethod(mockingDetails.getReturnType(), name), details);
        return Boolean.TRUE.equals(detail.apply("isMock"))
                && Boolean.FALSE.equals(detail.apply("isSpy"))
                && ObjectUtils.isEmpty(detail.apply("getStubbings"));
    }
}
