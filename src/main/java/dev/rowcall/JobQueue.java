package dev.rowcall;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * A queue's name, with the type of its payloads. Declare it once as a constant, and use it in both the producer and
 * the handler. An enqueue with a payload of another class then does not compile.
 *
 * @param <P> the type of the queue's payloads
 */
@SuppressWarnings("UnusedTypeParameter") // It is for the compiler, which checks each enqueue against it.
public final class JobQueue<P> {
    private final String name;
    private final Type payloadType;

    private JobQueue(String name, Type payloadType) {
        this.name = requireNonNull(name, "name");
        this.payloadType = requireNonNull(payloadType, "payload");
    }

    public static <P> JobQueue<P> of(String name, Class<P> payload) {
        return new JobQueue<>(name, payload);
    }

    /** Like {@link #of(String, Class)}, for a generic payload such as {@code List<Payment>}. */
    public static <P> JobQueue<P> of(String name, ParameterizedTypeReference<P> payload) {
        return new JobQueue<>(name, payload.getType());
    }

    public String name() {
        return name;
    }

    public Type payloadType() {
        return payloadType;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JobQueue<?> queue && name.equals(queue.name) && payloadType.equals(queue.payloadType);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return name;
    }
}
