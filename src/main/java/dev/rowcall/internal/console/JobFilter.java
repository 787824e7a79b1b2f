package dev.rowcall.internal.console;

import dev.rowcall.JobQuery;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.NameMasking;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.JobSearch;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The filter of a job list or a bulk action, apart from the queue and the state. */
record JobFilter(@Nullable String tenant, @Nullable String errorType, Map<String, String> headers) {

    static JobFilter of(PageContext context) {
        String header = context.field("header").replaceFirst("\\s*:\\s*", ":");
        String errorType = context.field("errorType");
        String tenant = context.field("tenant");
        return new JobFilter(
                tenant.isEmpty() ? null : tenant,
                errorType.isEmpty() ? null : errorType,
                context.caller()
                        .masking()
                        .searchable(TextValues.headers(header.isEmpty() ? List.of() : List.of(header))));
    }

    JobQuery toQuery() {
        return JobSearch.query(tenant, errorType, headers);
    }

    /** Whether this header can be written in the filter syntax, {@code name:value}. */
    static boolean canFilterBy(Map.Entry<String, String> header) {
        return !header.getKey().contains(":")
                && !header.getValue().equals(NameMasking.HIDDEN)
                && Stream.of(header.getKey(), header.getValue()).allMatch(text -> text.matches("\\S(.*\\S)?"));
    }

    /** Omits the headers' values, which must stay out of logs. */
    @Override
    public String toString() {
        return (tenant == null ? "" : " for the tenant " + ValidationException.quote(tenant))
                + (errorType == null ? "" : " with the error type " + ValidationException.quote(errorType))
                + headers.keySet().stream()
                        .map(name -> " by their header " + ValidationException.quote(name))
                        .collect(Collectors.joining());
    }
}
