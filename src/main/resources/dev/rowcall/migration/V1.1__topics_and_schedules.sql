CREATE VIEW ${schema}.announcing_queue AS
SELECT name, settings, settings #>> '{events,topic}' AS topic FROM ${schema}.queue WHERE settings #>> '{events,topic}' IS NOT NULL;
CREATE INDEX queue_announcing ON ${schema}.queue (name) WHERE settings #>> '{events,topic}' IS NOT NULL;

-- Puts a status event on the topic of the job's queue, if that queue announces this state. It is called in the
-- statement that finishes the job.
CREATE FUNCTION ${schema}.announce(
    job_id bigint, queue_name text, job_state text, job_attempts integer, job_payload json, job_result json, job_errors jsonb
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    topic text := (
        SELECT announcing_queue.topic FROM ${schema}.announcing_queue WHERE name = queue_name AND settings #> '{events,states}' ? job_state);
    event json;
BEGIN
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

-- A job that ends makes jobs on other queues: its status events, and its dead letter. None may lead back.
CREATE FUNCTION ${schema}.refuse_loops() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    looping text;
BEGIN
    -- Or two changes could each close half of a loop.
    PERFORM pg_advisory_xact_lock(TG_RELID::integer, 0);
    WITH RECURSIVE feed (source, target, way) AS (
        SELECT source.name, queue.name, 'topic ' || topic
        FROM ${schema}.announcing_queue source JOIN ${schema}.queue ON queue.settings -> 'topics' @> to_jsonb(topic)
        UNION ALL
        SELECT name, settings ->> 'deadLetterQueue', 'dead letters' FROM ${schema}.queue WHERE settings ->> 'deadLetterQueue' <> ''
    ), fed (origin, reached, first_way) AS (
        SELECT * FROM feed
        UNION
        SELECT origin, target, first_way FROM fed JOIN feed ON source = reached
    )
    SELECT string_agg(format('%s (%s)', origin, first_way), ', ' ORDER BY origin) INTO looping FROM fed WHERE origin = reached;
    IF looping IS NOT NULL THEN
        RAISE check_violation USING MESSAGE = looping, CONSTRAINT = 'no_loops';
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER no_loops AFTER INSERT OR UPDATE ON ${schema}.queue FOR EACH STATEMENT EXECUTE FUNCTION ${schema}.refuse_loops();

CREATE TABLE ${schema}.schedule (
    name text COLLATE "C" PRIMARY KEY,
    cron text NOT NULL,
    zone text NOT NULL,
    queue text COLLATE "C" NOT NULL,
    payload json NOT NULL,
    next_tick timestamptz NOT NULL,
    last_tick timestamptz,
    -- The latest configurations that have held it, as worker.schedule_set. Only a process with one of them makes its
    -- jobs, so it stops with the last replica that knows it. Null for one that was made over HTTP.
    sets bigint[]
) WITH (vacuum_truncate = off);
CREATE INDEX schedule_due ON ${schema}.schedule (next_tick);

CREATE VIEW ${schema}.live_schedule AS
SELECT * FROM ${schema}.schedule WHERE sets IS NULL OR sets && ARRAY(SELECT schedule_set FROM ${schema}.worker);
