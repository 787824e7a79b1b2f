package dev.rowcall.internal.sqs;

import dev.rowcall.internal.queue.BadInput;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;

/** One action of the protocol, and the record that its request is read into. */
record Action<R>(String name, Class<R> request, BiFunction<Call, R, Object> answer) {

    static final Object DONE = Map.of();

    Object perform(Call call) {
        return answer.apply(call, read(call));
    }

    @SuppressWarnings("UnusedException") // Its message quotes the body.
    private R read(Call call) {
        try {
            return Optional.ofNullable(SqsApi.JSON.readValue(call.body(), request))
                    .orElseThrow(() -> SqsError.SERIALIZATION.because("The body is null. Send a JSON object."));
        } catch (JacksonException e) {
            String member = e.getPath().stream()
                    .map(JacksonException.Reference::getPropertyName)
                    .filter(Objects::nonNull)
                    .collect(Collectors.joining("."));
            throw SqsError.SERIALIZATION.because(
                    member.isEmpty()
                            ? "The body is not one JSON object."
                            : "The member " + BadInput.quote(member) + " has a value of the wrong kind.");
        }
    }
}
