package dev.rowcall.internal.store;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** SQL fragments that several statements share, so that new and finished jobs' rows are each defined once. */
final class JobSql {

    /**
     * Enqueues the status event for a row of {@code ended}, if its queue has events. The queue is checked first, so
     * that other queues do not pay for the function call.
     */
    static final String ANNOUNCE = """
            CASE WHEN queue = ANY (ARRAY(SELECT name FROM rowcall.announcing_queue))
                THEN rowcall.announce(id, queue, outcome, attempts, payload, result, all_errors) END""";

    /** The columns that {@link WaitingJob#read} reads. */
    static final String WAITING_JOB = "queue, run_at <= statement_timestamp() AS due, rowcall.micros(run_at) AS run_at";

    private JobSql() {}

    /**
     * Inserts the rows of a query named {@code new_job}, which has the columns below and any further ones given. A job
     * with a key, a tenant or parents goes through the function {@code add_job} instead.
     */
    static String insertJobs(String... furtherColumns) {
        String columns = Stream.concat(
                        Stream.of("queue", "payload", "payload_bytes", "lane", "headers", "run_at"),
                        Stream.of(furtherColumns))
                .collect(Collectors.joining(", "));
        return "INSERT INTO rowcall.job (%1$s) SELECT %1$s FROM new_job".formatted(columns);
    }

    /**
     * Inserts into the history the rows of a query named {@code ended} that meet the condition. That query has the
     * columns of {@code job}, and also {@code outcome} (the final state), {@code result} and {@code all_errors}.
     */
    static String writeHistory(String condition) {
        return """
                INSERT INTO rowcall.finished_job (id, queue, state, priority, attempts, run_at, created_at, started_at, worker,
                    receipt, watched, line, key, tenant, payload, result, headers, errors, cause)
                SELECT id, queue, outcome, lane % 10, attempts, run_at, created_at, started_at, worker,
                    receipt, watched, line, key, tenant, payload, result, headers, all_errors,
                    CASE WHEN outcome = 'failed' THEN all_errors -> -1 ->> 'type' END
                FROM ended WHERE\s""" + condition;
    }
}
