package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.ValidationException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.exc.MismatchedInputException;

/** One action of the protocol, and the record that its request is read into. */
record Action<R>(String name, Class<R> request, BiFunction<SqsRequest, R, Object> answer) {

    static final Object DONE = Map.of();

    Object perform(SqsRequest call) {
        return answer.apply(call, read(call));
    }

    @SuppressWarnings("UnusedException") // Its message quotes the body.
    private R read(SqsRequest call) {
        try {
            return Optional.ofNullable(SqsApi.JSON.readValue(call.body(), request))
                    .orElseThrow(() -> SqsError.SERIALIZATION.because("The body is null. Send a JSON object."));
        } catch (JacksonException e) {
            throw SqsError.SERIALIZATION.because(describe(e));
        }
    }

    private static String describe(JacksonException fault) {
        if (fault instanceof StreamConstraintsException) {
            return "The body has more values, or is nested more deeply, than any action takes. Send less.";
        }
        TokenStreamLocation at = fault.getLocation();
        String member = fault.getPath().stream()
                .map(JacksonException.Reference::getPropertyName)
                .filter(Objects::nonNull)
                .collect(Collectors.joining("."));
        if (member.isEmpty()
                || !(fault instanceof MismatchedInputException || fault instanceof InputCoercionException)) {
            return "The body is not one JSON object"
                    + (at == null ? "." : ": see line %s, column %s.".formatted(at.getLineNr(), at.getColumnNr()));
        }
        Class<?> type = fault instanceof MismatchedInputException mismatch ? mismatch.getTargetType() : Integer.class;
        String kind = type == Integer.class
                ? "a whole number of up to 32 bits"
                : type == String.class
                        ? "a string"
                        : type != null && List.class.isAssignableFrom(type) ? "an array" : "an object";
        return "The member " + ValidationException.quote(member) + " has a value where " + kind + " belongs.";
    }

    /** A bean that serves some related actions. */
    interface Group {
        List<Action<?>> actions();
    }
}
