package dev.rowcall.internal.console;

import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.model.ChosenJobs;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.monitoring.QueueDepths;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.http.HttpStatus;

/**
 * How many jobs an action would touch. A confirmation sends this back as text, and the action is then held to it.
 *
 * @param moment jobs that have arrived or changed since then are left alone
 * @param dependants the other jobs that are cancelled because they run after those jobs
 * @param isPartial whether counting stopped early, so that the confirmation says "at least"
 */
record Impact(Moment moment, long jobs, long dependants, boolean isPartial) {

    private static final Pattern TEXT =
            Pattern.compile("(\\S+) (\\d{1,18}:\\d{1,18}:[\\d,]*) (\\d{1,9}) (\\d{1,9}) (true|false)");

    static Impact of(Moment moment, Collection<ChosenJobs> chosen, long dependants) {
        return new Impact(
                moment,
                chosen.stream().mapToLong(jobs -> jobs.ids().size()).sum(),
                dependants,
                dependants >= QueueDepths.CAP || chosen.stream().anyMatch(ChosenJobs::isPartial));
    }

    static Impact parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            throw new ApiException(
                    HttpStatus.BAD_REQUEST,
                    "Nothing was changed, because the confirmation is damaged. Start the action again.");
        }
        return new Impact(
                new Moment(
                        JobValidator.time(
                                "The confirmation's time",
                                TextValues.value("The confirmation's time", parts.group(1), Instant.class)),
                        parts.group(2)),
                Long.parseLong(parts.group(3)),
                Long.parseLong(parts.group(4)),
                Boolean.parseBoolean(parts.group(5)));
    }

    String text() {
        return "%s %s %s %s %s".formatted(moment.time(), moment.snapshot(), jobs, dependants, isPartial);
    }

    boolean exceeds(Impact confirmed) {
        return !confirmed.isPartial && (jobs > confirmed.jobs || dependants > confirmed.dependants);
    }

    /** Gives "3 jobs", or "at least 100,000 jobs". */
    String count(long count) {
        return (isPartial ? "at least " : "") + TextValues.plural(count, "job");
    }

    /** Gives "1 job and 30 dependants". */
    String summary() {
        return count(jobs) + (dependants == 0 ? "" : " and " + TextValues.plural(dependants, "dependant"));
    }

    /** A sentence for the confirmation, unless there are no dependants. */
    List<String> dependantsFact() {
        return dependants == 0
                ? List.of()
                : List.of("It also cancels %s that cannot run without %s."
                        .formatted(count(dependants), jobs == 1 ? "this one" : "these"));
    }

    String cancelledNotice(long cancelled) {
        return "Cancelled " + TextValues.plural(cancelled, "job") + '.' + dependantsNotice();
    }

    /** A sentence to append to the notice after the action, or nothing if there are no dependants. */
    String dependantsNotice() {
        return dependants == 0 ? "" : " That also cancels " + TextValues.plural(dependants, "dependant") + '.';
    }
}
