package dev.rowcall.internal.console;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.NameMasking;
import dev.rowcall.internal.model.FailureCause;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The filter of a job list or a bulk action, as it was typed. {@link JobSelector} reads it. */
record JobFilter(Map<String, String> fields) {

    static final JobFilter NONE = new JobFilter(Map.of());

    /** In the order of the form. */
    private static final List<String> NAMES =
            List.of("queue", "state", "text", "error", "tenant", "header", "cause", "workflow");

    static JobFilter of(PageContext context) {
        JobFilter filter = NONE;
        for (String name : NAMES) {
            filter = filter.with(name, context.field(name));
        }
        return filter;
    }

    static JobFilter ofCause(FailureCause cause) {
        return NONE.with("queue", cause.queue())
                .with("state", "failed")
                .with("cause", HexFormat.of().toHexDigits(cause.key()));
    }

    /** Whether this header can be written in the filter syntax, {@code name:value}. */
    static boolean canFilterBy(Map.Entry<String, String> header) {
        return !header.getKey().contains(":")
                && !header.getValue().equals(NameMasking.HIDDEN)
                && Stream.of(header.getKey(), header.getValue()).allMatch(text -> text.matches("\\S(.*\\S)?"));
    }

    /** Returns an empty string if the filter is not set. */
    String get(String name) {
        return fields.getOrDefault(name, "");
    }

    boolean has(String name) {
        return fields.containsKey(name);
    }

    /** An empty value removes the filter. */
    JobFilter with(String name, String value) {
        Map<String, String> changed = new TreeMap<>(Comparator.comparing(NAMES::indexOf));
        changed.putAll(fields);
        changed.put(name, value);
        changed.remove(name, "");
        return new JobFilter(changed);
    }

    boolean isOnlyFailed() {
        return has("cause") || get("state").equalsIgnoreCase("failed");
    }

    /** The path of the list of these jobs. */
    String path() {
        return path("/jobs");
    }

    String path(String page) {
        return PageContext.path(
                page,
                fields.entrySet().stream()
                        .flatMap(field -> Stream.of(field.getKey(), field.getValue()))
                        .toArray(String[]::new));
    }

    /** Words that follow "the failed jobs of q". Without values they suit a log, where what users search for must not appear. */
    String describe(boolean withValues) {
        return fields.entrySet().stream()
                .map(field -> {
                    String quoted = ValidationException.quote(field.getValue());
                    String shown = withValues ? quoted : "a given text";
                    return switch (field.getKey()) {
                        case "text" -> " that contain " + shown;
                        case "error" -> " with " + shown + " in their error";
                        case "tenant" -> " for the tenant " + quoted;
                        case "header" ->
                            " by their header "
                                    + (withValues
                                            ? quoted
                                            : ValidationException.quote(
                                                    field.getValue().split(":", 2)[0]));
                        case "cause" -> withValues ? "" : " with the cause " + quoted;
                        case "workflow" -> " in the workflow of job " + field.getValue();
                        default -> "";
                    };
                })
                .collect(Collectors.joining());
    }
}
