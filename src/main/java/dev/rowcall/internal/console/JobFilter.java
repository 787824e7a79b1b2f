package dev.rowcall.internal.console;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.NameMasking;
import dev.rowcall.internal.http.TextValues;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The jobs that a listing or a bulk action is about, beside their queue. */
record JobFilter(@Nullable String errorType, Map<String, String> headers) {

    static JobFilter of(PageContext visit) {
        String header = visit.field("header").replaceFirst("\\s*:\\s*", ":");
        String errorType = visit.field("errorType");
        return new JobFilter(
                errorType.isEmpty() ? null : errorType,
                visit.caller()
                        .masking()
                        .searchable(TextValues.headers(header.isEmpty() ? List.of() : List.of(header))));
    }

    /** Whether a filter can be typed for this header. */
    static boolean canName(Map.Entry<String, String> header) {
        return !header.getKey().contains(":")
                && !header.getValue().equals(NameMasking.HIDDEN)
                && Stream.of(header.getKey(), header.getValue()).allMatch(text -> text.matches("\\S(.*\\S)?"));
    }

    /** Without the headers' values, which stay out of logs. */
    @Override
    public String toString() {
        return (errorType == null ? "" : " with the error type " + ValidationException.quote(errorType))
                + headers.keySet().stream()
                        .map(name -> " by their header " + ValidationException.quote(name))
                        .collect(Collectors.joining());
    }
}
