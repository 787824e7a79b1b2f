package dev.rowcall.autoconfigure;

import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Lets an application start with {@code rowcall.enabled=false} and no database at all. Rowcall brings Spring Boot's JDBC
 * starter, which would otherwise stop the start for lack of a URL.
 */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.r2dbc.autoconfigure.R2dbcAutoConfiguration",
            "org.springframework.boot.testcontainers.service.connection.ServiceConnectionAutoConfiguration"
        },
        beforeName = "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration")
@Conditional({EnabledSwitch.Off.class, NoDatabaseAutoConfiguration.NoneConfigured.class})
@ConditionalOnMissingBean(
        value = DataSource.class,
        type = {"org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails", "io.r2dbc.spi.ConnectionFactory"})
class NoDatabaseAutoConfiguration {
    /** No driver takes this URL, so whoever asks for a connection gets it in the error. */
    @Bean
    DataSource dataSource() {
        return new DriverManagerDataSource("none, because spring.datasource.url is not set");
    }

    static final class NoneConfigured implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !context.getEnvironment().containsProperty("spring.datasource.url")
                    && !context.getEnvironment().containsProperty("spring.datasource.jndi-name")
                    && EmbeddedDatabaseConnection.get(context.getClassLoader()) == EmbeddedDatabaseConnection.NONE;
        }
    }
}
