package dev.rowcall.test;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.worker.HandlerRegistry;
import dev.rowcall.internal.worker.InlineWorker;
import org.springframework.context.annotation.Bean;

/** The tester's beans. Rowcall starts no pollers in a context that has an {@link InlineWorker}. */
class TesterConfiguration {

    @Bean
    InlineWorker rowcallInlineWorker(Core core, HandlerRegistry handlers) {
        return new InlineWorker(core, handlers);
    }

    @Bean
    RowcallTester rowcallTester(Core core, InlineWorker worker) {
        return new RowcallTester(core, worker);
    }
}
