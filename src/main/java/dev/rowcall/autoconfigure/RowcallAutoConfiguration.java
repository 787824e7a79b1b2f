package dev.rowcall.autoconfigure;

import dev.rowcall.Jobs;
import dev.rowcall.internal.worker.EventForwarder;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.util.function.SingletonSupplier;

/** Rowcall's entry point. {@link EnabledConfiguration} has the beans of a Rowcall that runs. */
@AutoConfiguration
@Import({EnabledConfiguration.class, DisabledConfiguration.class, ResponseJsonConfiguration.class})
class RowcallAutoConfiguration {
    @Bean
    EventForwarder rowcallEventForwarder(ConfigurableListableBeanFactory beans, ObjectProvider<Jobs> jobs) {
        return new EventForwarder(beans, SingletonSupplier.of(jobs::getObject));
    }
}
