package dev.rowcall.test;

import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.PrivateContext;
import dev.rowcall.internal.store.TestKitStore;
import dev.rowcall.internal.worker.InlineWorker;
import dev.rowcall.internal.worker.WorkerBeans;
import org.springframework.context.annotation.Bean;

/** The tester's beans. Rowcall starts no pollers in a context that has an {@link InlineWorker}. */
class TesterConfiguration {

    @Bean
    InlineWorker rowcallInlineWorker(PrivateContext engine) {
        return engine.newChild().start(WorkerBeans.Inline.class).get(InlineWorker.class);
    }

    @Bean
    RowcallTester rowcallTester(PrivateContext engine, InlineWorker worker) {
        return new RowcallTester(worker, engine.get(TestKitStore.class), engine.get(PayloadCodec.class));
    }
}
