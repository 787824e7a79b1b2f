package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.NewJob;
import dev.rowcall.internal.queue.BadInput;
import java.time.Duration;
import java.time.Instant;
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
        Map<String, String> headers) {

    NewJob on(String queue) {
        if (delay != null && runAt != null) {
            throw new BadInput("delay", "and runAt are both given. Send one of them.");
        }
        NewJob job = NewJob.of(queue, payload);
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
