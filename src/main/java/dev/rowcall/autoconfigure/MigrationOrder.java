package dev.rowcall.autoconfigure;

import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.InstantiationAwareBeanPostProcessor;

/**
 * Migrates Rowcall's schema before the application's migrations and scripts run, so that they can call
 * {@code rowcall.enqueue}. A declared bean dependency would form a cycle in an application whose DataSource itself
 * depends on its migrations.
 */
record MigrationOrder(ConfigurableListableBeanFactory beans) implements InstantiationAwareBeanPostProcessor {

    private static final Set<String> INITIALIZERS = Set.of(
            "org.flywaydb.core.Flyway",
            "liquibase.integration.spring.SpringLiquibase",
            "liquibase.integration.spring.MultiTenantSpringLiquibase",
            "org.springframework.boot.sql.init.AbstractScriptDatabaseInitializer",
            "org.springframework.jdbc.datasource.init.DataSourceInitializer");

    @Override
    public @Nullable Object postProcessBeforeInstantiation(Class<?> type, String name) {
        if (Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .anyMatch(each -> INITIALIZERS.contains(each.getName()))) {
            try {
                beans.getBean(QueueDatabase.class);
            } catch (BeanCreationException e) {
                if (!e.contains(BeanCurrentlyInCreationException.class)) {
                    throw e;
                }
                LoggerFactory.getLogger(MigrationOrder.class)
                        .debug("The DataSource needs the bean '{}', so that runs before Rowcall's migration", name, e);
            }
        }
        return null;
    }
}
