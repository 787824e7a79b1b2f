package dev.rowcall.test;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.runtime.PrivateContext;
import dev.rowcall.internal.worker.InlineWorker;
import dev.rowcall.internal.worker.WorkerBeans;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;

/** The tester's beans. Rowcall starts no pollers in a context that has an {@link InlineWorker}. */
class TesterConfiguration {

    @Bean
    InlineWorker rowcallInlineWorker(ObjectProvider<PrivateContext> engine) {
        return engine.getIfAvailable(() -> {
                    throw new ConfigurationException(
                            "@AutoConfigureRowcallTester runs jobs on the database, but rowcall.enabled is false. Remove one of the two.");
                })
                .newChild()
                .start(WorkerBeans.Inline.class)
                .get(InlineWorker.class);
    }

    @Bean
    RowcallTester rowcallTester(InlineWorker worker, PrivateContext engine) {
        return engine.newChild()
                .with(worker)
                .start(SimulatedTime.class, RowcallTester.class)
                .get(RowcallTester.class);
    }
}
