package dev.rowcall.test;

import dev.rowcall.Job;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A job to pass to a handler in a unit test. It needs no Spring context and no database.
 *
 * @param <P> the payload's class
 */
public final class TestJob<P> implements Job<P> {

    private final P payload;
    private final Map<String, String> headers = new HashMap<>();
    private long id = 1;
    private String queue = "test";
    private int attempt = 1;
    private @Nullable Object result;
    private boolean completed;

    private TestJob(P payload) {
        this.payload = payload;
    }

    /** The first attempt at job 1 on the queue {@code test}. */
    public static <P> TestJob<P> of(P payload) {
        return new TestJob<>(payload);
    }

    public TestJob<P> withId(long id) {
        this.id = id;
        return this;
    }

    public TestJob<P> withQueue(String queue) {
        this.queue = queue;
        return this;
    }

    public TestJob<P> withAttempt(int attempt) {
        this.attempt = attempt;
        return this;
    }

    public TestJob<P> withHeader(String name, String value) {
        headers.put(name, value);
        return this;
    }

    /** What the handler gave as the result, or null. */
    public @Nullable Object result() {
        return result;
    }

    @Override
    public void result(@Nullable Object value) {
        requireOpen();
        result = value;
    }

    /** Runs the writes, with no transaction around them. */
    @Override
    public void completeWith(Runnable writes) {
        requireOpen();
        writes.run();
        completed = true;
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public String queue() {
        return queue;
    }

    @Override
    public P payload() {
        return payload;
    }

    @Override
    public int attempt() {
        return attempt;
    }

    @Override
    public Map<String, String> headers() {
        return Map.copyOf(headers);
    }

    private void requireOpen() {
        if (completed) {
            throw new IllegalStateException(
                    "Job " + id + " is already completed. completeWith must be the handler's last step.");
        }
    }
}
