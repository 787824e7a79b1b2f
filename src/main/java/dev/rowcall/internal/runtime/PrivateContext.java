package dev.rowcall.internal.runtime;

import java.util.Map;
import java.util.Optional;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.support.DefaultLifecycleProcessor;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * A Spring context for Rowcall's own beans, hidden from the application's context. There, their {@code @Scheduled} and
 * {@code @Transactional} methods would use the application's scheduler and transaction manager, and Rowcall's own
 * scheduler and transaction manager would make Spring Boot withhold the application's.
 */
public final class PrivateContext implements AutoCloseable {

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

    public PrivateContext() {
        context.setClassLoader(getClass().getClassLoader());
        context.setEnvironment(new AbstractEnvironment() {});
        // Spring's own onRefresh obeys spring.context.exit and spring.context.checkpoint, which would halt or
        // checkpoint the JVM before the application's context has finished its refresh.
        context.registerBean(
                "lifecycleProcessor", DefaultLifecycleProcessor.class, () -> new DefaultLifecycleProcessor() {
                    @Override
                    public void onRefresh() {
                        start();
                    }
                });
    }

    /** Creates a context whose beans can also use the beans of this one. */
    public PrivateContext newChild() {
        PrivateContext child = new PrivateContext();
        adopt(child.context);
        return child;
    }

    /** Lets the beans of another context, such as a servlet's, use the beans of this one. */
    public void adopt(ConfigurableApplicationContext child) {
        child.setParent(context);
    }

    /** Adds objects that exist already. The context does not close them. */
    public PrivateContext with(Object... beans) {
        for (Object bean : beans) {
            context.getBeanFactory().registerSingleton(bean.getClass().getName(), bean);
        }
        return this;
    }

    /** Sets the value of a placeholder. */
    public PrivateContext withProperty(String name, Object value) {
        context.getEnvironment()
                .getPropertySources()
                .addLast(new MapPropertySource(name, Map.of(name, value.toString())));
        return this;
    }

    /** Creates each bean when it is first needed, and not at the start. */
    public PrivateContext lazy() {
        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
        return this;
    }

    /** Creates beans of these classes, and of the classes that they import. */
    public PrivateContext start(Class<?>... classes) {
        context.register(classes);
        context.refresh();
        return this;
    }

    public <T> T get(Class<T> type) {
        return context.getBean(type);
    }

    public <T> Optional<T> find(Class<T> type) {
        return Optional.ofNullable(context.getBeanProvider(type).getIfAvailable());
    }

    @Override
    public void close() {
        context.close();
    }
}
