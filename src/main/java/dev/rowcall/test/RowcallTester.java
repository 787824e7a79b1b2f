package dev.rowcall.test;

import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.store.TestKitStore;
import dev.rowcall.internal.worker.InlineWorker;
import java.util.List;
import org.springframework.core.ResolvableType;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Runs jobs when a test says so, on the test's thread and on the real database. */
public final class RowcallTester {

    private final InlineWorker worker;
    private final TestKitStore store;
    private final PayloadCodec codec;

    RowcallTester(InlineWorker worker, TestKitStore store, PayloadCodec codec) {
        this.worker = worker;
        this.store = store;
        this.codec = codec;
    }

    /**
     * Runs due jobs until none are left, including jobs that handlers enqueue. A handler's failure is recorded on its
     * job as in production, and is not thrown. Timeouts do not apply.
     *
     * @return the number of attempts that ran
     * @throws IllegalStateException if called inside a transaction, whose jobs no worker could see
     */
    public int drain() {
        if (TransactionSynchronizationManager.isActualTransactionActive()) {
            throw new IllegalStateException(
                    "drain() runs committed jobs in transactions of their own, but a transaction is open. Remove @Transactional from the test.");
        }
        return worker.drain();
    }

    /** Makes the queue's delayed, snoozed and backing-off jobs due now. */
    public void makeDue(String queue) {
        store.makeDue(QueueNames.require(queue));
    }

    /**
     * Returns the payloads of the queue's waiting jobs, due or not, in the order that they were enqueued. Joins the
     * caller's transaction, if there is one.
     */
    public <T> List<T> enqueued(String queue, Class<T> type) {
        PayloadCodec.Reader reader = codec.readerFor(ResolvableType.forClass(type));
        return store.waitingPayloads(QueueNames.require(queue)).stream()
                .map(reader::<T>read)
                .toList();
    }

    /** Deletes every job, live or finished, so that one test's jobs do not turn up in the next. */
    public void clear() {
        store.clear();
    }
}
