package dev.rowcall.autoconfigure;

import dev.rowcall.internal.store.connection.HostDatabase;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionManager;

/** Has Rowcall follow each of the application's transaction managers before another bean can use it. */
record TransactionWatch(HostDatabase host) implements BeanPostProcessor {

    /** Covers the managers that exist, and those that are made later. */
    void startOn(ConfigurableListableBeanFactory beans) {
        beans.addBeanPostProcessor(this);
        for (String name : beans.getBeanNamesForType(TransactionManager.class, false, false)) {
            if (beans.containsSingleton(name)) {
                postProcessAfterInitialization(beans.getBean(name), name);
            }
        }
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager) {
            host.watch(manager);
        }
        return bean;
    }
}
