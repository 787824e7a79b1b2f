package dev.rowcall.autoconfigure;

import dev.rowcall.Jobs;
import dev.rowcall.Queues;
import dev.rowcall.RowcallDataSource;
import dev.rowcall.Schedules;
import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.PropertyReader;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.http.Standalone;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.runtime.PrivateContext;
import dev.rowcall.internal.store.InstallationStore;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.migration.Migrations;
import java.util.Arrays;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.json.JsonMapper;

/** Rowcall's beans in the application's context. All others are in the engine's private context: see {@link EngineBeans}. */
@Configuration(proxyBeanMethods = false)
@Conditional(EnabledSwitch.On.class)
@Import({ActuatorConfiguration.class, HttpConfiguration.class})
class EnabledConfiguration {

    private static final Logger LOG = LoggerFactory.getLogger(EnabledConfiguration.class);
    private static final String R2DBC = "io.r2dbc.spi.ConnectionFactory";

    @Bean
    static BeanFactoryPostProcessor rowcallMigrationOrder() {
        return beans -> beans.addBeanPostProcessor(new MigrationOrder(beans));
    }

    @Bean
    QueueDatabase rowcallDatabase(
            Environment environment,
            ConfigurableListableBeanFactory beans,
            @RowcallDataSource ObjectProvider<DataSource> marked,
            ObjectProvider<Standalone> standalone) {
        RowcallProperties properties = PropertyReader.read(environment);
        DataSource dataSource = dataSource(beans, marked);
        if (!ClassUtils.isPresent(
                "com.zaxxer.hikari.HikariDataSource", getClass().getClassLoader())) {
            throw new ConfigurationException(
                    "HikariCP is not on the class path, and Rowcall keeps its own connections in it. Remove its exclusion, and"
                            + " choose the application's pool with spring.datasource.type.");
        }
        boolean isShared = standalone.getIfAvailable() == null
                && dataSource.equals(beans.getBeanProvider(DataSource.class).getIfUnique());
        QueueDatabase database;
        // The pool opens before this closes, so that a database that lives only while it has a connection is never
        // without one.
        try (Migrations migrations = new Migrations(dataSource, properties)) {
            if (migrations.checkServer() && isShared) {
                checkSearchPath(properties.schema(), environment);
            }
            migrations.apply();
            database = new QueueDatabase(
                    properties, dataSource, marked.getIfUnique() != null, new PrivatePool(dataSource, properties));
        }
        try {
            new InstallationStore(database.pool()).catchUpJobIds();
            return database;
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    /** Its beans are lazy, because some need beans of the application that are themselves waiting for {@link Jobs}. */
    @Bean
    PrivateContext rowcallEngine(
            QueueDatabase database,
            Environment environment,
            ConfigurableListableBeanFactory beans,
            ObjectProvider<JsonMapper> mapper) {
        RowcallProperties properties = database.properties();
        PayloadCodec codec =
                new PayloadCodec(ApplicationMapper.choose(mapper, beans, environment), properties.maxPayload());
        HostDatabase host =
                new HostDatabase(database.dataSource(), database.dedicated(), database.pool(), properties.schema());
        new TransactionWatch(host).startOn(beans);
        return new PrivateContext()
                .with(properties, database.pool(), host, codec, new ApplicationBeans(beans))
                .lazy()
                .start(EngineBeans.class);
    }

    @Bean
    Jobs rowcallJobs(PrivateContext engine) {
        return engine.get(Jobs.class);
    }

    @Bean
    Queues rowcallQueues(PrivateContext engine) {
        return engine.get(Queues.class);
    }

    @Bean
    Schedules rowcallSchedules(PrivateContext engine) {
        return engine.get(Schedules.class);
    }

    @Bean
    RowcallLifecycle rowcallLifecycle(ApplicationContext context, PrivateContext engine) {
        return new RowcallLifecycle(context, engine);
    }

    private static DataSource dataSource(ListableBeanFactory beans, ObjectProvider<DataSource> marked) {
        DataSource chosen = marked.stream().findAny().isPresent()
                ? marked.getIfUnique()
                : beans.getBeanProvider(DataSource.class).getIfUnique();
        if (chosen != null) {
            return chosen;
        }
        String[] names = beans.getBeanNamesForType(DataSource.class);
        throw new ConfigurationException(
                names.length == 0
                        ? whyNoDataSource(beans)
                        : "Any of the DataSources %s could be Rowcall's. Mark exactly one with @RowcallDataSource."
                                .formatted(Arrays.toString(names)));
    }

    private static String whyNoDataSource(ListableBeanFactory beans) {
        boolean hasR2dbc = ClassUtils.isPresent(R2DBC, null)
                && beans.getBeanNamesForType(ClassUtils.resolveClassName(R2DBC, null), true, false).length > 0;
        return hasR2dbc
                ? "The application uses R2DBC, so Spring Boot makes no DataSource, and Rowcall needs JDBC. Declare a DataSource"
                        + " bean for the PostgreSQL database, and mark it with @RowcallDataSource. An enqueue blocks, and cannot"
                        + " join an R2DBC transaction; inside one, call the SQL function rowcall.enqueue."
                : "There is no DataSource. Set spring.datasource.url to a PostgreSQL database, or set rowcall.enabled=false.";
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
            throw new ConfigurationException(fault + " For Flyway alone, spring.flyway.default-schema=public will do.");
        }
        LOG.warn(fault);
    }
}
