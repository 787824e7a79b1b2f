package dev.rowcall.autoconfigure;

import dev.rowcall.internal.attempt.AttemptBeans;
import dev.rowcall.internal.config.Application;
import dev.rowcall.internal.consumer.ConsumerBeans;
import dev.rowcall.internal.job.JobBeans;
import dev.rowcall.internal.monitoring.MonitoringBeans;
import dev.rowcall.internal.ordering.Dependencies;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.queue.QueueBeans;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.runtime.PrivateContext;
import dev.rowcall.internal.runtime.RuntimeBeans;
import dev.rowcall.internal.schedule.ConfiguredSchedules;
import dev.rowcall.internal.schedule.DefaultSchedules;
import dev.rowcall.internal.schedule.ScheduleService;
import dev.rowcall.internal.settings.ProcessRegistration;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.StoreBeans;
import dev.rowcall.internal.worker.WorkerBeans;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/** The beans of Rowcall's engine, which live in a {@link PrivateContext} for as long as the application does. */
@Import({
    StoreBeans.class,
    RuntimeBeans.class,
    ScheduleService.class,
    DefaultSchedules.class,
    ConfiguredSchedules.class,
    QueueSettingsCache.class,
    ProcessRegistration.class,
    Unblocker.class,
    Dependencies.class,
    JobBeans.class,
    QueueBeans.class,
    MonitoringBeans.class,
    AttemptBeans.class,
    ConsumerBeans.class,
    WorkerBeans.class
})
final class EngineBeans {

    @Bean
    Application application(ApplicationBeans application) {
        BeanFactory beans = application.factory();
        String name = beans.getBean(ConfigurableApplicationContext.ENVIRONMENT_BEAN_NAME, Environment.class)
                .getProperty("spring.application.name", "")
                .strip();
        List<String> packages = AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of();
        return new Application(name.isEmpty() ? null : name, packages.isEmpty() ? "application" : packages.get(0));
    }
}
