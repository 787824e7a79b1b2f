-- One row for each start of an application, also of one that only produces and so has no row in "worker".
CREATE TABLE ${schema}.process (
    id bigint PRIMARY KEY,
    started_at timestamptz NOT NULL,
    renewed_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    -- The start of the current run of renewals without a gap.
    connected_since timestamptz NOT NULL DEFAULT statement_timestamp(),
    lease interval NOT NULL,
    -- Set by the process as it stops, or by another once it has been silent for its lease.
    stopped boolean NOT NULL DEFAULT false,
    -- Its rowcall.worker.enabled.
    works boolean NOT NULL,
    -- Its spring.application.name, if it has one, and the package of its main class.
    application text,
    package text NOT NULL,
    -- What it gives under rowcall.defaults.
    defaults jsonb NOT NULL
) WITH (fillfactor = 70, vacuum_truncate = off);

-- What a process's configuration gives for one queue or schedule. It outlives the process until a later one replaces it.
CREATE TABLE ${schema}.declaration (
    process_id bigint,
    -- Whether the process takes the queue's jobs.
    handles boolean NOT NULL,
    kind text COLLATE "C" CONSTRAINT declaration_kind CHECK (kind IN ('queue', 'schedule')),
    name text COLLATE "C",
    settings jsonb NOT NULL,
    -- Where the process takes the calls of its handler's onFailure from, if the handler has that method.
    failure_queue text COLLATE "C",
    PRIMARY KEY (kind, name, process_id)
) WITH (vacuum_truncate = off);

CREATE INDEX declaration_process ON ${schema}.declaration (process_id);
CREATE INDEX declaration_with_hook ON ${schema}.declaration (name) WHERE failure_queue IS NOT NULL;

-- By name where both have one. Otherwise by package, where a test's or a tool's main class may lie below the application's.
CREATE FUNCTION ${schema}.same_application(one ${schema}.process, other ${schema}.process) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(one.application = other.application,
        starts_with(one.package || '.', other.package || '.') OR starts_with(other.package || '.', one.package || '.'))
$$;

-- Version 1 replicas make no declarations. What they last stored for a queue counts as one, of the process 0.
INSERT INTO ${schema}.declaration (process_id, handles, kind, name, settings)
SELECT 0, false, 'queue', name, configured FROM ${schema}.queue WHERE configured IS NOT NULL;

-- Merges a queue's declarations, setting by setting, so that a process that leaves one out does not remove it.
CREATE FUNCTION ${schema}.declared_settings(queue_name text, live_only boolean) RETURNS jsonb LANGUAGE sql STABLE AS $$
    WITH given AS (
        -- The queue's own settings go before defaults, those before version 1's, and a live process's before a stopped one's.
        SELECT key, value, process_id, started_at, rank() OVER (PARTITION BY key ORDER BY process_id = 0, is_default, stopped) AS place
        FROM ${schema}.declaration LEFT JOIN ${schema}.process ON id = process_id
        CROSS JOIN LATERAL (
            SELECT false, * FROM jsonb_each(settings) UNION ALL SELECT true, * FROM jsonb_each(defaults)
        ) setting (is_default, key, value)
        WHERE kind = 'queue' AND name = queue_name AND key <> 'sharedWith'
            -- The defaults of a process that only names the queue are not meant for another application's handler.
            AND (handles OR NOT is_default OR NOT EXISTS (SELECT FROM ${schema}.declaration WHERE kind = 'queue' AND name = queue_name AND handles))
            AND (process_id = 0 OR NOT live_only OR (NOT stopped AND renewed_at + lease > statement_timestamp()))
    )
    SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM (
        -- Where they differ, the one that loses no job wins, or else that of the process that started last.
        SELECT DISTINCT ON (key) key, CASE key
            WHEN 'topics' THEN to_jsonb(ARRAY(
                SELECT topic FROM given, jsonb_array_elements_text(value) WITH ORDINALITY AS listed (topic, position)
                WHERE key = 'topics' AND (place = 1 OR process_id = 0) GROUP BY topic ORDER BY min(position), topic))
            ELSE value END AS value
        FROM given WHERE place = 1
        ORDER BY key, CASE WHEN key IN ('keepSucceeded', 'keepFailed', 'expireAfter') THEN (value #>> '{}')::interval END DESC,
            started_at DESC
    ) merged
$$;

-- A version 1 replica writes all of a queue's settings as it starts.
CREATE FUNCTION ${schema}.keep_declared_settings() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ${schema}.declaration (process_id, handles, kind, name, settings) VALUES (0, false, 'queue', new.name, new.configured)
    ON CONFLICT (kind, name, process_id) DO UPDATE SET settings = excluded.settings;
    new.configured := ${schema}.declared_settings(new.name, true);
    RETURN new;
END
$$;

CREATE TRIGGER keep_declared_settings BEFORE INSERT ON ${schema}.queue
FOR EACH ROW WHEN (NOT new.configured ? 'declared') EXECUTE FUNCTION ${schema}.keep_declared_settings();

-- Progress is written beside the handler's transaction, and a checkpoint inside it. In one row of job_note, the first would
-- wait for the second, and would fail a REPEATABLE READ transaction. Version 1 replicas still write progress there.
CREATE TABLE ${schema}.job_progress (
    job_id bigint PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    fraction double precision NOT NULL,
    note text NOT NULL
) WITH (fillfactor = 70, vacuum_truncate = off);

CREATE INDEX job_progress_age ON ${schema}.job_progress (created_at, job_id);

-- Parents that succeeded with no result, and were not kept. Any other parent that is missing may have had a result.
CREATE TABLE ${schema}.parent_without_result (
    job_id bigint PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT statement_timestamp()
) WITH (vacuum_truncate = off);

CREATE INDEX parent_without_result_age ON ${schema}.parent_without_result (created_at, job_id);

-- For a job that succeeds on a queue that keeps no history: whether it must be kept all the same, for its children's sake.
CREATE FUNCTION ${schema}.keep_for_children(parent_id bigint, has_result boolean) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM ${schema}.edge WHERE parent = parent_id) THEN
        RETURN false;
    END IF;
    INSERT INTO ${schema}.parent_without_result (job_id) SELECT parent_id WHERE NOT has_result ON CONFLICT DO NOTHING;
    RETURN has_result;
END
$$;

-- Appends an attempt's error, if it has one that is not there already, and keeps the latest hundred. The time is in UTC,
-- for the session's zone is the default zone of whichever JVM opened it.
CREATE OR REPLACE FUNCTION ${schema}.with_error(errors jsonb, attempt integer, error jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN error IS NULL OR errors -> -1 @> (error || jsonb_build_object('attempt', attempt)) THEN errors
        ELSE CASE WHEN jsonb_array_length(errors) >= 100 THEN errors - 0 ELSE coalesce(errors, '[]') END
            || (error || jsonb_build_object(
                'attempt', attempt, 'at', to_char(statement_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')))
    END
$$;

-- False for a version 1 replica. This comes last because its lock stops heartbeats and claims, and the statements above may
-- wait for the host's transactions.
ALTER TABLE ${schema}.worker ADD declares boolean NOT NULL DEFAULT false;
