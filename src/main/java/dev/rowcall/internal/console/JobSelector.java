package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.JobQuery;
import dev.rowcall.JobState;
import dev.rowcall.internal.config.JobFields;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.JobId;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.model.JobClues;
import dev.rowcall.internal.monitoring.FleetStatus;
import dev.rowcall.internal.ordering.Dependencies;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns a {@link JobFilter} into a search, for a list and for its bulk actions alike. */
final class JobSelector {

    private final DashboardQueries dashboard;
    private final JobSearch search;
    private final FleetStatus fleet;
    private final Dependencies dependencies;

    JobSelector(DashboardQueries dashboard, JobSearch search, FleetStatus fleet, Dependencies dependencies) {
        this.dashboard = dashboard;
        this.search = search;
        this.fleet = fleet;
        this.dependencies = dependencies;
    }

    /** If a field is invalid, the result is empty and the context has the problems. */
    Optional<Search> read(PageContext context, JobFilter filter) {
        List<String> queues = dashboard.selectedQueues(context);
        JobState state = field(context, filter, "state", text -> TextValues.value("state", text, JobState.class));
        String words = field(context, filter, "text", text -> JobFields.key("text", text));
        String error = field(context, filter, "error", text -> JobFields.key("error", text));
        String tenant = field(context, filter, "tenant", text -> JobFields.key("tenant", text));
        Map<String, String> headers = field(
                context,
                filter,
                "header",
                text -> context.caller()
                        .masking()
                        .searchable(
                                JobFields.storable(TextValues.headers(List.of(text.replaceFirst("\\s*:\\s*", ":"))))));
        Long cause = field(context, filter, "cause", JobSelector::causeKey);
        List<Long> workflow = field(context, filter, "workflow", text -> workflow(context, text));
        if (!context.problems().isEmpty()) {
            return Optional.empty();
        }
        JobQuery query = JobSearch.query(tenant, null, requireNonNullElse(headers, Map.of()));
        query = cause != null ? query.states(JobState.FAILED) : state != null ? query.states(state) : query;
        return Optional.of(new Search(query, new JobClues(words, error, cause, workflow), queues));
    }

    /** Returns the type and the message of the search's cause, while a failed job has it. */
    Optional<String> causeOf(Search selected) {
        Long key = selected.clues().cause();
        return key == null
                ? Optional.empty()
                : fleet.failureCauses(selected.queues(), key).stream()
                        .findFirst()
                        .map(cause -> Formats.error(cause.type(), cause.message()));
    }

    private List<Long> workflow(PageContext context, String job) {
        long id = JobId.parse(job).find(search, context.caller()).id();
        return List.copyOf(dependencies
                .workflow(id, dashboard.queuesUnlessAll(context))
                .jobs()
                .keySet());
    }

    private static long causeKey(String text) {
        if (!text.matches("\\p{XDigit}{16}")) {
            throw new ValidationException(
                    "cause", "is " + ValidationException.quote(text) + ". Choose a cause on the Failures page.");
        }
        return HexFormat.fromHexDigitsToLong(text);
    }

    private static <T> @Nullable T field(
            PageContext context, JobFilter filter, String name, Function<String, T> reader) {
        return filter.has(name)
                ? context.read(name, () -> reader.apply(filter.get(name))).orElse(null)
                : null;
    }

    record Search(JobQuery query, JobClues clues, List<String> queues) {}
}
