-- The last job to have had each unique key. Nothing changes a row when its job ends: the key is free once the job is
-- no longer live and the time has passed.
CREATE TABLE ${schema}.unique_key (
    job_id bigint NOT NULL,
    until timestamptz NOT NULL,
    queue text COLLATE "C",
    key text COLLATE "C",
    PRIMARY KEY (queue, key)
) WITH (vacuum_truncate = off);
CREATE INDEX unique_key_age ON ${schema}.unique_key (until, job_id);

-- Takes a key for a job that is about to become live, and returns the job that has it then. With window_only, it takes
-- the key even from an unfinished job whose window has passed.
CREATE FUNCTION ${schema}.take_key(queue_name text, key_name text, taker bigint, key_window interval, window_only boolean)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    kept_until timestamptz;
    holder bigint;
BEGIN
    WHILE holder IS NULL LOOP
        DELETE FROM ${schema}.unique_key
        WHERE queue = queue_name AND key = key_name AND (until <= statement_timestamp() OR job_id = taker)
            AND (window_only OR (SELECT id FROM ${schema}.job WHERE id = job_id) IS NULL)
        RETURNING until INTO kept_until;
        -- Not DO UPDATE: a duplicate must lock nothing, or others would wait for its transaction.
        INSERT INTO ${schema}.unique_key (queue, key, job_id, until)
        VALUES (queue_name, key_name, taker, greatest(kept_until, statement_timestamp() + key_window))
        ON CONFLICT DO NOTHING RETURNING job_id INTO holder;
        IF NOT FOUND THEN
            SELECT job_id INTO holder FROM ${schema}.unique_key WHERE queue = queue_name AND key = key_name;
        END IF;
    END LOOP;
    RETURN holder;
END
$$;

-- Inserts a job whose values have been checked. Returns its id, or that of the job that has its unique key.
CREATE FUNCTION ${schema}.add_job(
    new_id bigint, queue_name text, body json, due timestamptz, priority integer, new_headers jsonb,
    line_name text, key_name text, key_window interval, window_only boolean, tenant_name text, parents bigint[]
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    holder bigint;
BEGIN
    IF key_name IS NOT NULL AND line_name NOT LIKE 'd:%' THEN
        holder := ${schema}.take_key(queue_name, key_name, new_id, key_window, window_only);
        IF holder <> new_id THEN
            RETURN holder;
        END IF;
    END IF;
    INSERT INTO ${schema}.job (id, queue, payload, payload_bytes, run_at, lane, headers, line, key, tenant, watched, state)
    VALUES (new_id, queue_name, body, octet_length(body::text), due, priority + 10 * (tenant_name IS NOT NULL)::integer,
        new_headers, line_name, key_name, tenant_name, parents <> '{}',
        CASE WHEN line_name = '' AND parents = '{}' THEN 'ready' ELSE 'blocked' END);
    IF line_name <> '' THEN
        INSERT INTO ${schema}.wake (queue, line) VALUES (queue_name, line_name) ON CONFLICT DO NOTHING;
    END IF;
    IF parents <> '{}' THEN
        INSERT INTO ${schema}.edge (parent, child) SELECT unnest(parents), new_id;
        INSERT INTO ${schema}.wake (job_id) SELECT unnest(parents) ON CONFLICT DO NOTHING;
    END IF;
    RETURN new_id;
END
$$;

-- Appends an attempt's error, if it has one that is not there already, and keeps the latest hundred.
CREATE FUNCTION ${schema}.with_error(errors jsonb, attempt integer, error jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN error IS NULL OR errors -> -1 @> (error || jsonb_build_object('attempt', attempt)) THEN errors
        ELSE CASE WHEN jsonb_array_length(errors) >= 100 THEN errors - 0 ELSE coalesce(errors, '[]') END
            || (error || jsonb_build_object('attempt', attempt, 'at', statement_timestamp()))
    END
$$;

-- A quoted literal, json and jsonb all fit "anycompatible"; with an overload for each, a literal would be ambiguous.
CREATE FUNCTION ${schema}.enqueue(
    queue text, payload anycompatible, run_at timestamptz DEFAULT NULL, priority integer DEFAULT NULL,
    headers jsonb DEFAULT NULL, group_key text DEFAULT NULL, unique_key text DEFAULT NULL, tenant text DEFAULT NULL
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    body json := payload;
    bytes integer := octet_length(body::text);
    max_bytes integer := (SELECT max_payload FROM ${schema}.installation);
    due timestamptz := coalesce(run_at, statement_timestamp());
    fault text;
    job_id bigint;
BEGIN
    IF queue IS NULL OR length(queue) > 80 OR queue COLLATE "C" !~ '^[A-Za-z0-9][A-Za-z0-9._-]*$' THEN
        fault := format('queue %L is not a valid name; use 1 to 80 letters, digits, dots, dashes and underscores, '
            'starting with a letter or digit', left(queue, 100));
    ELSIF body IS NULL THEN
        fault := 'payload is NULL; pass a JSON value, such as ''{}'' or ''null''';
    ELSIF bytes > max_bytes THEN
        fault := format('payload is %s bytes, more than the %s of rowcall.max-payload', bytes, max_bytes);
    ELSIF priority NOT BETWEEN 0 AND 9 THEN
        fault := format('priority is %s; it must be from 0 to 9', priority);
    ELSIF due < '1970-01-01Z' OR due >= '10000-01-01Z' THEN
        fault := format('run_at is %s; it must be in the years 1970 to 9999', due);
    ELSIF length(group_key) NOT BETWEEN 1 AND 255 THEN
        fault := 'group_key must be 1 to 255 characters, or NULL for none';
    ELSIF length(unique_key) NOT BETWEEN 1 AND 255 THEN
        fault := 'unique_key must be 1 to 255 characters, or NULL for none';
    ELSIF length(tenant) NOT BETWEEN 1 AND 255 THEN
        fault := 'tenant must be 1 to 255 characters, or NULL for none';
    ELSIF jsonb_typeof(headers) <> 'object' THEN
        fault := 'headers must be a JSON object of strings';
    ELSIF headers IS NOT NULL THEN
        SELECT coalesce(
            min(CASE
                WHEN jsonb_typeof(value) <> 'string' THEN format('header %L must be a JSON string', left(key, 100))
                WHEN key ILIKE 'rowcall-%' THEN format('header %L starts with rowcall-, which is reserved', left(key, 100))
                WHEN length(key) NOT BETWEEN 1 AND 255 THEN 'a header''s name must be 1 to 255 characters'
            END),
            CASE WHEN count(*) > 64 OR sum(length(key) + length(value #>> '{}')) > 16384
                THEN 'headers are limited to 64, of 16384 characters in all' END)
        INTO fault FROM jsonb_each(headers);
    END IF;
    IF fault IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = fault;
    END IF;

    job_id := ${schema}.add_job(nextval('${schema}.job_id_seq'), queue, body, due, coalesce(priority, 4), nullif(headers, '{}'),
        coalesce('g:' || group_key, ''), unique_key, '0', false, tenant, '{}');

    -- The format of a Signal. The time is cut to the second so that PostgreSQL folds a bulk insert's into a few.
    PERFORM pg_notify('${channel}', CASE
        WHEN group_key IS NOT NULL THEN format('sql BLOCKED %s 0', queue)
        WHEN due > statement_timestamp() THEN format('sql SCHEDULED %s 0', queue)
        ELSE format('sql READY %s %s', queue, floor(date_part('epoch', due))::bigint * 1000000)
    END);
    RETURN job_id;
END
$$;

-- A queue's stored setting. One that no process has named follows the caller's defaults.
CREATE FUNCTION ${schema}.setting(queue_name text, setting_name text, defaults jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce((SELECT settings ->> setting_name FROM ${schema}.queue WHERE name = queue_name), defaults ->> setting_name)
$$;

-- Cancels a live or failed job, and returns its queue. Null also when the job was retried while this ran.
CREATE FUNCTION ${schema}.cancel(job_id bigint, error jsonb, defaults jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    ended ${schema}.finished_job;
BEGIN
    WITH live AS (DELETE FROM ${schema}.job WHERE id = job_id RETURNING *)
    INSERT INTO ${schema}.finished_job (id, queue, state, priority, attempts, run_at, created_at, started_at, worker,
        watched, line, key, tenant, payload, headers, errors)
    SELECT id, queue, 'cancelled', lane % 10, attempts, run_at, created_at, started_at, worker,
        watched, line, key, tenant, payload, headers, ${schema}.with_error(errors, attempts, error)
    FROM live RETURNING * INTO ended;
    IF NOT FOUND THEN
        UPDATE ${schema}.finished_job SET state = 'cancelled', cause = NULL, finished_at = statement_timestamp()
        WHERE id = job_id AND state NOT IN ('succeeded', 'cancelled') RETURNING * INTO ended;
    END IF;
    IF FOUND THEN
        PERFORM ${schema}.announce(job_id, ended.queue, 'cancelled', ended.attempts, ended.payload, NULL, ended.errors);
        DELETE FROM ${schema}.finished_job WHERE id = job_id AND ${schema}.setting(ended.queue, 'keepSucceeded', defaults)::interval = '0';
    END IF;
    RETURN ended.queue;
END
$$;

-- Makes a failed or cancelled job live again, and returns its queue. Null if another job has its unique key, or a
-- parent that it still needs is cancelled or purged.
CREATE FUNCTION ${schema}.retry(retried bigint, in_bulk boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    patience text := current_setting('lock_timeout');
    holder bigint;
    ended record;
BEGIN
    SELECT queue, line, key INTO ended FROM ${schema}.finished_job WHERE id = retried AND state <> 'succeeded' FOR UPDATE;
    IF NOT FOUND OR EXISTS (
        SELECT FROM ${schema}.edge WHERE child = retried AND state IN ('cut', 'open')
            AND ((SELECT state FROM ${schema}.finished_job WHERE id = parent) = 'cancelled'
                OR (SELECT true FROM ${schema}.gone WHERE job_id = parent))
    ) THEN
        RETURN NULL;
    END IF;
    IF ended.key IS NOT NULL AND ended.line NOT LIKE 'd:%' THEN
        BEGIN
            -- A bulk retry holds other keys, so by waiting for a producer it could deadlock with it, and abort it.
            PERFORM set_config('lock_timeout', CASE WHEN in_bulk THEN '10ms' ELSE patience END, true);
            holder := ${schema}.take_key(ended.queue, ended.key, retried, '0', false);
            PERFORM set_config('lock_timeout', patience, true);
        EXCEPTION WHEN lock_not_available THEN
            RETURN NULL;
        END;
        IF holder <> retried THEN
            RETURN NULL;
        END IF;
    END IF;
    -- Watched, because children may have been enqueued while it was failed.
    WITH revived AS (DELETE FROM ${schema}.finished_job WHERE id = retried RETURNING *)
    INSERT INTO ${schema}.job (id, queue, lane, attempts, forgiven, run_at, retried_at, created_at, watched, line, key, tenant,
        payload, payload_bytes, headers, errors, state)
    SELECT id, queue, priority + 10 * (tenant IS NOT NULL)::integer, attempts, attempts, statement_timestamp(), statement_timestamp(),
        created_at, true, line, key, tenant, payload, octet_length(payload::text), headers, errors,
        CASE WHEN line <> '' OR EXISTS (SELECT FROM ${schema}.edge WHERE child = retried AND state IN ('cut', 'open'))
            THEN 'blocked' ELSE 'ready' END
    FROM revived;
    RETURN ended.queue;
END
$$;

-- A queue's statistics are always wrong, and these functions also run in sessions that are not Rowcall's own. The
-- others are reached only through them, or from sessions that have the same settings.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['take_key', 'announce', 'cancel', 'retry'] LOOP
        EXECUTE format('ALTER FUNCTION ${schema}.%I SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan', name);
    END LOOP;
END
$$;
