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
    private final TestKitStore rows;
    private final PayloadCodec codec;

    RowcallTester(InlineWorker worker, TestKitStore rows, PayloadCodec codec) {
        this.worker = worker;
        this.rows = rows;
        this.codec = codec;
    }

    /**
     * Runs due jobs until there are none, those that handlers enqueue included. A handler's failure is recorded on its
     * job as in production, and is not thrown. Timeouts do not apply.
     *
     * @return the number of attempts that ran
     * @throws IllegalStateException inside a transaction, whose jobs no worker could see
     */
    public int drain() {
        if (TransactionSynchronizationManager.isActualTransactionActive()) {
            throw new IllegalStateException(
                    "drain() runs committed jobs in transactions of their own, but a transaction is open. Remove @Transactional from the test.");
        }
        return worker.drain();
    }

    /** Makes the queue's scheduled jobs due now, be they delayed, snoozed or backing off. */
    public void makeDue(String queue) {
        rows.makeDue(QueueNames.require(queue));
    }

    /** The payloads of the queue's waiting jobs, due or not, in the order of their enqueues. It joins a transaction. */
    public <T> List<T> enqueued(String queue, Class<T> type) {
        PayloadCodec.Reader reader = codec.readerFor(ResolvableType.forClass(type));
        return rows.waitingPayloads(QueueNames.require(queue)).stream()
                .map(reader::<T>read)
                .toList();
    }

    /** Deletes every job, live or finished, so that one test's jobs do not turn up in the next. */
    public void clear() {
        rows.clear();
    }
}
