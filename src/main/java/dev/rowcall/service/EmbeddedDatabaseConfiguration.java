package dev.rowcall.service;

import dev.rowcall.internal.config.PropertyReader;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Starts the embedded database unless {@code spring.datasource.url} is set. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnExpression("!@environment.containsProperty('spring.datasource.url')")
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
}
