package dev.rowcall.internal.worker;

import dev.rowcall.Job;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.payload.PayloadMismatch;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A validated handler bean, ready to be called.
 *
 * @param batched whether the handler takes more than one job in a call
 * @param hookOf the queue whose {@code onFailure} this handler calls, or null if it calls {@code handle}
 * @param transaction the transaction that {@code handle} declares, or else the one that {@code completeWith} opens
 * @param transactional whether {@code handle} declares a transaction
 */
record Handler(
        String queue,
        Body body,
        boolean batched,
        @Nullable String hookOf,
        PayloadCodec.Reader payloads,
        HandlerTransaction transaction,
        boolean transactional) {

    /** Reads a job's payload. A hook runs even if that fails, and gets the exception only if it asks for the payload. */
    Supplier<Object> payloadOf(ClaimedJob job) {
        try {
            Object payload = payloads.read(job.payload(), job.headers());
            return () -> payload;
        } catch (PayloadMismatch e) {
            if (hookOf == null) {
                throw e;
            }
            return () -> {
                throw e;
            };
        }
    }

    /** Calls the bean. */
    interface Body {
        void handle(List<Job<Object>> jobs) throws Exception;
    }
}
