package dev.rowcall.internal.runtime;

import dev.rowcall.internal.model.FormAnswer;
import dev.rowcall.internal.store.FormStore;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** Lets each of the console's forms act once, however often it is sent and whichever replicas it reaches. */
public final class SentForms {

    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final FormStore store;

    SentForms(FormStore store) {
        this.store = store;
    }

    /**
     * Runs the action, or returns the answer that it gave when the form was first sent. A browser shows only the answer to
     * the last click, so that request waits for the first to end.
     *
     * @param unsure the answer if the first run does not end in time, or has lost the database
     * @param action returns empty, or throws, if it has changed nothing. The form can then be sent again
     */
    public Optional<FormAnswer> once(String key, FormAnswer unsure, Supplier<Optional<FormAnswer>> action) {
        long start = System.nanoTime();
        while (!store.begin(key)) {
            Optional<FormAnswer> first = store.answer(key);
            if (first.isPresent() || System.nanoTime() - start > PATIENCE_NANOS) {
                return Optional.of(first.orElse(unsure));
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
        }
        Optional<FormAnswer> answer = Optional.empty();
        try {
            answer = action.get();
            return answer;
        } catch (DataAccessException | TransactionException e) {
            answer = Optional.of(unsure);
            throw e;
        } finally {
            answer.ifPresentOrElse(given -> store.end(key, given), () -> store.forget(key));
        }
    }
}
