package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import dev.rowcall.internal.payload.PayloadCodec;
import java.util.List;

/**
 * A validated handler bean, ready to be called.
 *
 * @param batched whether the handler takes more than one job in a call
 * @param transaction the transaction that {@code handle} declares, or else the one that {@code completeWith} opens
 * @param transactional whether {@code handle} declares a transaction
 */
record Handler(
        String queue,
        Body body,
        boolean batched,
        PayloadCodec.Reader payloads,
        HandlerTransaction transaction,
        boolean transactional) {

    /** Calls the bean. */
    interface Body {
        void handle(List<Job<Object>> jobs) throws Exception;
    }
}
