package dev.rowcall.internal.worker;

import dev.rowcall.internal.model.Claim;
import java.util.List;
import org.slf4j.MDC;

/** Puts a job's id, queue and attempt into the logging context of the thread that runs it. */
final class JobLogContext {

    private JobLogContext() {}

    /** A batch goes by its first job, and the number of the others: {@code 17+99}. */
    static void enter(List<Attempt> attempts) {
        Claim claim = attempts.get(0).claim();
        MDC.put("jobId", attempts.size() == 1 ? Long.toString(claim.id()) : claim.id() + "+" + (attempts.size() - 1));
        MDC.put("jobQueue", claim.queue());
        MDC.put("jobAttempt", Integer.toString(claim.attempt()));
    }

    static void leave() {
        MDC.remove("jobId");
        MDC.remove("jobQueue");
        MDC.remove("jobAttempt");
    }
}
