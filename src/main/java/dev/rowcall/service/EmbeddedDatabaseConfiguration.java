package dev.rowcall.service;

import dev.rowcall.internal.config.PropertyReader;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Gives the service a database of its own when it is given no other. */
@Configuration(proxyBeanMethods = false)
@Conditional(EmbeddedDatabaseConfiguration.NoUrl.class)
class EmbeddedDatabaseConfiguration {

    @Bean
    EmbeddedDatabase embeddedDatabase(Environment environment) {
        Path directory = Path.of(PropertyReader.read(environment).embedded().directory())
                .toAbsolutePath()
                .normalize();
        EmbeddedDatabase database = EmbeddedDatabase.start(directory);
        LoggerFactory.getLogger(EmbeddedDatabase.class)
                .info(
                        "No spring.datasource.url is set, so Rowcall runs a PostgreSQL of its own. The data is in {}",
                        directory);
        return database;
    }

    static final class NoUrl implements Condition {

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !context.getEnvironment().containsProperty("spring.datasource.url");
        }
    }
}
