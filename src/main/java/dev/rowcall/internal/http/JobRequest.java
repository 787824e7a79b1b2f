package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.NewJob;
import dev.rowcall.internal.config.ValidationException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.util.RawValue;

/** A job as a producer sends it. */
record JobRequest(
        @About("Any JSON value. It comes back digit for digit.")
        RawValue payload,

        @About("How long until it is due. Not with runAt.") @Nullable
        Duration delay,

        @About("When it is due. Not with delay.") @Nullable Instant runAt,

        @About("From 0 to 9, higher first. Default 4.") @Nullable
        Integer priority,

        @About("Up to 64 strings. Names that start with rowcall- are reserved.") @Nullable
        Map<String, String> headers,

        @About("Jobs of one group run one at a time, in order.") @Nullable
        String group,

        @About("Cancels the older jobs of this key that have not started. Not with group or unique.") @Nullable
        String debounce,

        @About("Within a priority, tenants take turns.") @Nullable
        String tenant,

        @About("While a job with this key is unfinished, the answer is 200 with that job's id.") @Nullable
        String unique,

        @About("How long the unique key stays taken, whatever becomes of the job.") @Nullable
        Duration uniqueWindow,

        @About("The ids of jobs that must succeed first.") @Nullable
        List<Long> after) {

    NewJob on(String queue) {
        if (delay != null && runAt != null) {
            throw new ValidationException("delay", "and runAt are both given. Send one of them.");
        }
        if (uniqueWindow != null && unique == null) {
            throw new ValidationException("uniqueWindow", "is given without unique. Add the key.");
        }
        NewJob job = NewJob.of(queue, payload);
        job = group == null ? job : job.group(group);
        job = debounce == null ? job : job.debounce(debounce);
        job = tenant == null ? job : job.tenant(tenant);
        job = unique == null ? job : job.unique(unique, requireNonNullElse(uniqueWindow, Duration.ZERO));
        job = after == null ? job : job.after(after);
        job = delay == null ? job : job.delay(delay);
        job = runAt == null ? job : job.runAt(runAt);
        job = priority == null ? job : job.priority(priority);
        for (Map.Entry<String, String> header :
                requireNonNullElse(headers, Map.<String, String>of()).entrySet()) {
            job = job.header(header.getKey(), header.getValue());
        }
        return job;
    }
}
