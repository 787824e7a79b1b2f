package dev.rowcall.autoconfigure;

import dev.rowcall.Jobs;
import dev.rowcall.Queues;
import dev.rowcall.RowcallDataSource;
import dev.rowcall.internal.actuator.QueueDepths;
import dev.rowcall.internal.consumer.Consumers;
import dev.rowcall.internal.http.Standalone;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.queue.DatabaseQueues;
import dev.rowcall.internal.settings.PropertyReader;
import dev.rowcall.internal.settings.RowcallProperties;
import dev.rowcall.internal.settings.StartRefused;
import dev.rowcall.internal.store.Migrations;
import dev.rowcall.internal.worker.Handlers;
import java.util.Arrays;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.json.JsonMapper;

/** The beans of Rowcall's core. */
@AutoConfiguration
@Import({ActuatorConfiguration.class, HttpConfiguration.class, ResponseJsonConfiguration.class})
class RowcallAutoConfiguration {

    private static final Logger LOG = LoggerFactory.getLogger(RowcallAutoConfiguration.class);

    @Bean
    Core rowcallCore(
            Environment environment,
            ConfigurableListableBeanFactory beans,
            @RowcallDataSource ObjectProvider<DataSource> marked,
            ObjectProvider<JsonMapper> mapper,
            ObjectProvider<Standalone> standalone) {
        RowcallProperties properties = PropertyReader.read(environment);
        DataSource dataSource = dataSource(beans, marked);
        Migrations migrations = new Migrations(dataSource, properties);
        boolean isShared = standalone.getIfAvailable() == null
                && dataSource.equals(beans.getBeanProvider(DataSource.class).getIfUnique());
        if (migrations.checkServer() && isShared) {
            checkSearchPath(properties.schema(), environment);
        }
        migrations.apply();
        Core core = Core.open(
                properties,
                dataSource,
                marked.getIfUnique() != null,
                ApplicationMapper.choose(mapper, beans, environment),
                ApplicationHooks.in(beans));
        new TransactionWatch(core.host()).startOn(beans);
        return core;
    }

    @Bean
    Operations rowcallOperations(Core core) {
        return new Operations(new DatabaseJobs(core), new DatabaseQueues(core));
    }

    @Bean
    Jobs rowcallJobs(Operations operations) {
        return operations.jobs();
    }

    @Bean
    Queues rowcallQueues(Operations operations) {
        return operations.queues();
    }

    @Bean
    Handlers rowcallHandlers(ConfigurableListableBeanFactory beans, Core core) {
        return new Handlers(beans, core);
    }

    @Bean
    Consumers rowcallConsumers(Core core) {
        return new Consumers(core);
    }

    @Bean
    RowcallLifecycle rowcallLifecycle(
            ApplicationContext context, Core core, Handlers handlers, Consumers consumers, QueueDepths depths) {
        return new RowcallLifecycle(context, core, handlers, consumers, depths);
    }

    private static DataSource dataSource(ListableBeanFactory beans, ObjectProvider<DataSource> marked) {
        DataSource chosen = marked.stream().findAny().isPresent()
                ? marked.getIfUnique()
                : beans.getBeanProvider(DataSource.class).getIfUnique();
        if (chosen != null) {
            return chosen;
        }
        String[] names = beans.getBeanNamesForType(DataSource.class);
        throw new StartRefused(
                names.length == 0
                        ? "There is no DataSource. Set spring.datasource.url to a PostgreSQL database."
                        : "Any of the DataSources %s could be Rowcall's. Mark exactly one with @RowcallDataSource."
                                .formatted(Arrays.toString(names)));
    }

    /** Once the schema exists, the host's unqualified names land in it. The host's Flyway fails at its next start. */
    private static void checkSearchPath(String schema, Environment environment) {
        String fault =
                ("The database user has the name of Rowcall's schema, '%s', so PostgreSQL puts that schema first on the"
                                + " application's search path. Choose another rowcall.schema or user, or set the user's search_path to public.")
                        .formatted(schema);
        boolean hostHasFlyway =
                ClassUtils.isPresent("org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration", null)
                        && environment.getProperty("spring.flyway.enabled", Boolean.class, true);
        boolean namesItsSchema = Stream.of("default-schema", "schemas", "schemas[0]")
                .anyMatch(name -> environment.containsProperty("spring.flyway." + name));
        if (hostHasFlyway && !namesItsSchema) {
            throw new StartRefused(fault + " For Flyway alone, spring.flyway.default-schema=public will do.");
        }
        LOG.warn(fault);
    }
}
