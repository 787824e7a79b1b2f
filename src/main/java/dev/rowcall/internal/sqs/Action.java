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

/** One SQS action: its name, the record that its JSON body is bound to, and its handler. */
record Action<R>(String name, Class<R> inputType, BiFunction<SqsRequest, R, Object> handler) {

    static final Object EMPTY_RESPONSE = Map.of();

    Object perform(SqsRequest request) {
        return handler.apply(request, read(request));
    }

    @SuppressWarnings("UnusedException") // Jackson's message would quote the body.
    private R read(SqsRequest request) {
        try {
            return Optional.ofNullable(SqsApi.JSON.readValue(request.body(), inputType))
                    .orElseThrow(() -> SqsError.SERIALIZATION.because("The body is null. Send a JSON object."));
        } catch (JacksonException e) {
            throw SqsError.SERIALIZATION.because(describe(e));
        }
    }

    private static String describe(JacksonException error) {
        if (error instanceof StreamConstraintsException) {
            return "The body has more values, or is nested more deeply, than any action takes. Send less.";
        }
        TokenStreamLocation location = error.getLocation();
        String member = error.getPath().stream()
                .map(JacksonException.Reference::getPropertyName)
                .filter(Objects::nonNull)
                .collect(Collectors.joining("."));
        if (member.isEmpty()
                || !(error instanceof MismatchedInputException || error instanceof InputCoercionException)) {
            return "The body is not one JSON object"
                    + (location == null
                            ? "."
                            : ": see line %s, column %s.".formatted(location.getLineNr(), location.getColumnNr()));
        }
        Class<?> type = error instanceof MismatchedInputException mismatch ? mismatch.getTargetType() : Integer.class;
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
