package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import dev.rowcall.internal.payload.PayloadCodec;
import java.util.List;

/**
 * A handler bean, with all that Rowcall has found out about it.
 *
 * @param batched whether it takes more than one job in a call
 * @param transaction the one that {@code handle} declares, or else the one that {@code completeWith} opens
 * @param transactional whether {@code handle} declares one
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
