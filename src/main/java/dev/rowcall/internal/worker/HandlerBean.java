package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.BatchJobHandler;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A handler as the application has it, with the proxies that Spring has put around it.
 *
 * @param contract {@code JobHandler} or {@code BatchJobHandler}
 */
record HandlerBean(String name, Object bean, Class<?> contract) {

    /** A scoped proxy's target is a bean too, and is reached through the proxy. */
    static Stream<HandlerBean> allIn(ListableBeanFactory beans, Class<?> contract) {
        return Stream.of(beans.getBeanNamesForType(contract))
                .filter(name -> !ScopedProxyUtils.isScopedTarget(name))
                .map(name -> new HandlerBean(name, beans.getBean(name), contract))
                .filter(handler -> contract.isInstance(handler.bean()));
    }

    /** The bean, or the one that its scope has just now. It throws for a scope that is not active, such as a request's. */
    Object instance() {
        return bean instanceof ScopedObject scoped ? scoped.getTargetObject() : bean;
    }

    Class<?> targetClass() {
        return AopProxyUtils.ultimateTargetClass(instance());
    }

    Method handleMethod() {
        return requireNonNull(BeanUtils.findDeclaredMethodWithMinimalParameters(contract, "handle"));
    }

    /** Asks the handler itself, for advice on its whole class, such as an access rule, is meant for jobs. */
    String queue() {
        Object plain = AopProxyUtils.ultimateSingletonTarget(instance());
        return contract == JobHandler.class ? ((JobHandler<?>) plain).queue() : ((BatchJobHandler<?>) plain).queue();
    }

    @SuppressWarnings("unchecked")
    void handle(List<Job<Object>> jobs) throws Exception {
        if (contract == JobHandler.class) {
            ((JobHandler<Object>) bean).handle(jobs.get(0));
        } else {
            ((BatchJobHandler<Object>) bean).handle(jobs);
        }
    }

    /** Passes on the present instance, and each that its scope makes later. */
    void forEachInstance(ConfigurableBeanFactory beans, Consumer<Object> action) {
        action.accept(instance());
        if (bean instanceof ScopedObject) {
            beans.addBeanPostProcessor(new BeanPostProcessor() {
                @Override
                public Object postProcessAfterInitialization(Object made, String madeName) {
                    if (madeName.equals(ScopedProxyUtils.getTargetBeanName(name))) {
                        action.accept(made);
                    }
                    return made;
                }
            });
        }
    }

    /** Whether a test has replaced it with a mock that names no queue. To ask the mock would count as an interaction. */
    boolean isBlankMock() {
        ClassLoader loader = bean.getClass().getClassLoader();
        if (!ClassUtils.isPresent("org.mockito.Mockito", loader)) {
            return false;
        }
        Method mockingDetails = ClassUtils.getMethod(
                ClassUtils.resolveClassName("org.mockito.Mockito", loader), "mockingDetails", Object.class);
        Object details =
                ReflectionUtils.invokeMethod(mockingDetails, null, AopProxyUtils.ultimateSingletonTarget(instance()));
        Function<String, @Nullable Object> ask = name ->
                ReflectionUtils.invokeMethod(ClassUtils.getMethod(mockingDetails.getReturnType(), name), details);
        return Boolean.TRUE.equals(ask.apply("isMock"))
                && Boolean.FALSE.equals(ask.apply("isSpy"))
                && ObjectUtils.isEmpty(ask.apply("getStubbings"));
    }
}
