package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.BatchJobHandler;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.ListableBeanFactory;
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

    String queue() {
        return bean instanceof JobHandler<?> single && contract == JobHandler.class
                ? single.queue()
                : ((BatchJobHandler<?>) bean).queue();
    }

    /** Calls {@code handle} on the bean, or on an {@link #instance} of it. */
    @SuppressWarnings("unchecked")
    void handle(Object on, List<Job<Object>> jobs) throws Exception {
        if (contract == JobHandler.class) {
            ((JobHandler<Object>) on).handle(jobs.get(0));
        } else {
            ((BatchJobHandler<Object>) on).handle(jobs);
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
