-- Enqueues the call of onFailure for a job that has failed or expired, if its queue's handler has that method. The job may
-- be in either table: a statement that deletes it in a WITH query calls this before the deletion has run.
CREATE FUNCTION ${schema}.enqueue_failure_hook(failed_id bigint, queue_name text, error jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    hook_queue text := (SELECT failure_queue FROM ${schema}.declaration WHERE name = queue_name AND failure_queue IS NOT NULL LIMIT 1);
BEGIN
    IF hook_queue IS NULL THEN
        RETURN;
    END IF;
    WITH hook AS (
        INSERT INTO ${schema}.job (queue, payload, payload_bytes, lane, tenant, run_at, headers)
        SELECT hook_queue, payload, octet_length(payload::text), priority + 10 * (tenant IS NOT NULL)::integer, tenant, statement_timestamp(),
            (coalesce(headers, '{}') - 'rowcall-idempotency-key')
                || jsonb_build_object('rowcall-failed-job', failed_id::text, 'rowcall-failure', (error - 'trace')::text)
        FROM ${schema}.any_job WHERE id = failed_id LIMIT 1
        RETURNING id
    )
    INSERT INTO ${schema}.wake (queue, job_id) SELECT hook_queue, id FROM hook;
END
$$;

-- Puts a status event on the topic of the job's queue, if that queue announces this state, and enqueues a failed job's
-- hook. It is called in the statement that finishes the job.
CREATE OR REPLACE FUNCTION ${schema}.announce(
    job_id bigint, queue_name text, job_state text, job_attempts integer, job_payload json, job_result json, job_errors jsonb
) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    topic text := (
        SELECT settings #>> '{events,topic}' FROM ${schema}.queue WHERE name = queue_name AND settings #> '{events,states}' ? job_state);
    event json;
BEGIN
    IF job_state = 'failed' THEN
        PERFORM ${schema}.enqueue_failure_hook(job_id, queue_name, job_errors -> -1);
    END IF;
    IF topic IS NULL THEN
        RETURN false;
    END IF;
    event := json_build_object(
        'jobId', job_id, 'queue', queue_name, 'state', job_state, 'attempts', job_attempts,
        'finishedAt', to_char(statement_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
        'payload', job_payload, 'result', job_result,
        'error', CASE WHEN job_state <> 'succeeded' THEN (job_errors -> -1) - 'trace' END);
    WITH sent AS (
        INSERT INTO ${schema}.job (queue, payload, payload_bytes, lane, run_at, headers)
        SELECT name, event, octet_length(event::text), 4, statement_timestamp(), jsonb_build_object('rowcall-topic', topic)
        FROM ${schema}.queue WHERE settings -> 'topics' @> to_jsonb(topic)
        RETURNING id
    )
    -- Has the subscribers woken. A NOTIFY from here would make handlers' commits take turns.
    INSERT INTO ${schema}.wake (job_id) SELECT id FROM sent;
    RETURN true;
END
$$;

-- The queues whose jobs' ends are announced: on a topic, or else only to a hook. A version 1 replica calls "announce" for
-- every queue in this view, and so enqueues the hooks of the jobs that it fails.
CREATE OR REPLACE VIEW ${schema}.announcing_queue AS
SELECT name, settings, settings #>> '{events,topic}' AS topic FROM ${schema}.queue WHERE settings #>> '{events,topic}' IS NOT NULL
UNION ALL
SELECT name, NULL, NULL FROM ${schema}.declaration WHERE failure_queue IS NOT NULL;

-- The type and the message of the exception at the root of an error. StoredError ends each trace with that exception.
CREATE FUNCTION ${schema}.root_error(error jsonb) RETURNS text[] IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    trace text := error ->> 'trace';
    root text;
BEGIN
    IF strpos(trace, E'\nCaused by: ') > 0 THEN
        root := split_part(split_part(trace, E'\nCaused by: ', -1), E'\n\tat ', 1);
        RETURN ARRAY[split_part(root, ':', 1), substr(root, length(split_part(root, ':', 1)) + 3)];
    END IF;
    RETURN ARRAY[coalesce(error ->> 'type', ''), coalesce(error ->> 'message', '')];
END
$$;

-- What failures that belong together have in common: the root's type, and its message with # for each number, id and
-- mail address. An index depends on the result, so a change needs a new index.
CREATE FUNCTION ${schema}.cause_of(errors jsonb) RETURNS text[] IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    root text[] := ${schema}.root_error(errors -> -1);
    message text COLLATE "C" := root[2];
BEGIN
    message := regexp_replace(message, '[^\s"''(<=:,;[]+@[\w.-]*\w|[\w-]*[0-9][\w-]*', '#', 'g');
    message := regexp_replace(message, '#([.,:+]#)+', '#', 'g');
    RETURN ARRAY[root[1], btrim(regexp_replace(message, '\s+', ' ', 'g'))];
END
$$;

-- A hash of the cause. It is computed from the errors, so it also covers the jobs that a version 1 replica has failed.
CREATE FUNCTION ${schema}.cause_key(errors jsonb) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN ('x' || encode(sha256(convert_to(array_to_string(${schema}.cause_of(errors), E'\n'), 'UTF8')), 'hex'))::bit(64)::bigint;
END
$$;
