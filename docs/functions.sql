-- The current text of every function, view, trigger and type in Rowcall's schema, in order of name.
-- SchemaReferenceTest generates this file from the migrations. It is for reading, and is never run.
-- architecture.md says what the tables and columns mean.

-- Inserts a job whose values have been checked. Returns its id, or that of the job that has its unique key.
-- From V2.8__deadlines_and_tenants.sql.
CREATE FUNCTION rowcall.add_job(
    new_id bigint, queue_name text, body json, due timestamptz, priority integer, new_headers jsonb,
    line_name text, key_name text, key_window interval, window_only boolean, tenant_name text, parents bigint[],
    finished_parents bigint[], deadline timestamptz
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    all_parents bigint[] := parents || finished_parents;
    holder bigint;
BEGIN
    IF key_name IS NOT NULL AND line_name NOT LIKE 'd:%' THEN
        holder := rowcall.take_key(queue_name, key_name, new_id, key_window, window_only);
        IF holder <> new_id THEN
            RETURN holder;
        END IF;
    END IF;
    INSERT INTO rowcall.job (id, queue, payload, payload_bytes, run_at, lane, headers, line, key, tenant, watched, expire_at, state)
    VALUES (new_id, queue_name, body, octet_length(body::text), due, priority + 10 * (tenant_name IS NOT NULL)::integer,
        new_headers, line_name, key_name, tenant_name, all_parents <> '{}', deadline,
        CASE WHEN line_name = '' AND all_parents = '{}' THEN 'ready' ELSE 'blocked' END);
    IF line_name <> '' THEN
        INSERT INTO rowcall.wake (queue, line, first_id) VALUES (queue_name, line_name, new_id)
        ON CONFLICT ON CONSTRAINT wake_pkey DO UPDATE SET first_id = new_id WHERE wake.first_id IS NULL OR wake.first_id > new_id;
    END IF;
    IF all_parents <> '{}' THEN
        INSERT INTO rowcall.edge (parent, child, after_finished)
        SELECT unnest(parents), new_id, false UNION ALL SELECT unnest(finished_parents), new_id, true;
        INSERT INTO rowcall.wake (queue, job_id) SELECT queue_name, unnest(all_parents) ON CONFLICT DO NOTHING;
    END IF;
    RETURN new_id;
END
$$;

-- The same, for a job without a deadline or afterFinished parents.
-- From V2.8__deadlines_and_tenants.sql.
CREATE OR REPLACE FUNCTION rowcall.add_job(
    new_id bigint, queue_name text, body json, due timestamptz, priority integer, new_headers jsonb,
    line_name text, key_name text, key_window interval, window_only boolean, tenant_name text, parents bigint[]
) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN rowcall.add_job(
        new_id, queue_name, body, due, priority, new_headers, line_name, key_name, key_window, window_only, tenant_name, parents, '{}', NULL);
END
$$;

-- Puts a status event on the topic of the job's queue, if that queue announces this state, and enqueues a failed job's
-- hook. It is called in the statement that finishes the job.
-- From V2.6__failure_hooks_and_causes.sql. It runs with enable_seqscan=off, jit=off, plan_cache_mode=force_generic_plan.
CREATE OR REPLACE FUNCTION rowcall.announce(
    job_id bigint, queue_name text, job_state text, job_attempts integer, job_payload json, job_result json, job_errors jsonb
) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    topic text := (
        SELECT settings #>> '{events,topic}' FROM rowcall.queue WHERE name = queue_name AND settings #> '{events,states}' ? job_state);
    event json;
BEGIN
    IF job_state = 'failed' THEN
        PERFORM rowcall.enqueue_failure_hook(job_id, queue_name, job_errors -> -1);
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
        INSERT INTO rowcall.job (queue, payload, payload_bytes, lane, run_at, headers)
        SELECT name, event, octet_length(event::text), 4, statement_timestamp(), jsonb_build_object('rowcall-topic', topic)
        FROM rowcall.queue WHERE settings -> 'topics' @> to_jsonb(topic)
        RETURNING id
    )
    -- Has the subscribers woken. A NOTIFY from here would make handlers' commits take turns.
    INSERT INTO rowcall.wake (job_id) SELECT id FROM sent;
    RETURN true;
END
$$;

-- The queues whose jobs' ends are announced: on a topic, or else only to a hook. A version 1 replica calls "announce" for
-- every queue in this view, and so enqueues the hooks of the jobs that it fails.
-- From V2.6__failure_hooks_and_causes.sql.
CREATE OR REPLACE VIEW rowcall.announcing_queue AS
SELECT name, settings, settings #>> '{events,topic}' AS topic FROM rowcall.queue WHERE settings #>> '{events,topic}' IS NOT NULL
UNION ALL
SELECT name, NULL, NULL FROM rowcall.declaration WHERE failure_queue IS NOT NULL;

-- From V1__jobs_queues_and_workers.sql.
CREATE VIEW rowcall.any_job AS
SELECT id, queue, CASE WHEN state = 'ready' AND run_at > statement_timestamp() THEN 'scheduled' ELSE state END AS state,
    (lane % 10)::smallint AS priority, attempts, payload, NULL::json AS result, headers, errors,
    run_at, created_at, started_at, NULL::timestamptz AS finished_at, worker, watched, line, key, tenant
FROM rowcall.job
UNION ALL
SELECT id, queue, state, priority, attempts, payload, result, headers, errors,
    run_at, created_at, started_at, finished_at, worker, watched, line, key, tenant
FROM rowcall.finished_job;

-- Lets the rest of the transaction delete jobs without writing a row. Who holds the lock sees all such deletions.
-- From V2.4__lines_and_wakes.sql.
CREATE FUNCTION rowcall.begin_unrecorded_deletion(lock_key bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(lock_key);
    PERFORM setval('rowcall.unrecorded_deletion', nextval('rowcall.job_id_seq')), set_config('rowcall.unrecorded', 'on', true);
END
$$;

-- Cancels a live or failed job, and returns its queue. Null also when the job was retried while this ran.
-- From V2.8__deadlines_and_tenants.sql. It runs with enable_seqscan=off, jit=off, plan_cache_mode=force_generic_plan.
CREATE OR REPLACE FUNCTION rowcall.cancel(job_id bigint, error jsonb, defaults jsonb) RETURNS text
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    ended rowcall.finished_job;
BEGIN
    WITH live AS (DELETE FROM rowcall.job WHERE id = job_id RETURNING *)
    INSERT INTO rowcall.finished_job (id, queue, state, priority, attempts, run_at, created_at, started_at, worker,
        watched, line, key, tenant, expire_at, payload, headers, errors)
    SELECT id, queue, 'cancelled', lane % 10, attempts, run_at, created_at, started_at, worker,
        watched, line, key, tenant, expire_at, payload, headers, rowcall.with_error(errors, attempts, error)
    FROM live RETURNING * INTO ended;
    IF NOT FOUND THEN
        UPDATE rowcall.finished_job SET state = 'cancelled', cause = NULL, finished_at = statement_timestamp()
        WHERE id = job_id AND state NOT IN ('succeeded', 'cancelled') RETURNING * INTO ended;
    END IF;
    IF FOUND THEN
        PERFORM rowcall.announce(job_id, ended.queue, 'cancelled', ended.attempts, ended.payload, NULL, ended.errors);
        IF error ->> 'type' = 'expired' THEN
            PERFORM rowcall.enqueue_failure_hook(job_id, ended.queue, rowcall.with_error(NULL, ended.attempts, error) -> 0);
        END IF;
        DELETE FROM rowcall.finished_job WHERE id = job_id AND rowcall.setting(ended.queue, 'keepSucceeded', defaults)::interval = '0';
    END IF;
    RETURN ended.queue;
END
$$;

-- Moves the sequence of job ids past every id in use, and returns where it now stands, or null if it was not behind.
-- It runs with its owner's rights, because an application's user may draw from the sequence but not set it.
-- From V2.1__job_ids_and_commits.sql. It runs with search_path=pg_catalog, pg_temp, enable_seqscan=off.
CREATE FUNCTION rowcall.catch_up_job_ids() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    next_id bigint := (SELECT last_value + is_called::integer FROM rowcall.job_id_seq);
    highest bigint := greatest(
        (SELECT max(id) FROM rowcall.job WHERE id >= next_id),
        (SELECT max(id) FROM rowcall.finished_job WHERE id >= next_id),
        (SELECT max(job_id) FROM rowcall.gone WHERE job_id >= next_id),
        (SELECT max(child) FROM rowcall.edge WHERE child >= next_id),
        (SELECT max(job_id) FROM rowcall.job_note WHERE job_id >= next_id),
        (SELECT max(job_id) FROM rowcall.job_progress WHERE job_id >= next_id),
        (SELECT max(job_id) FROM rowcall.step WHERE job_id >= next_id),
        (SELECT max(job_id) FROM rowcall.signal WHERE job_id >= next_id),
        (SELECT max(job_id) FROM rowcall.parent_without_result WHERE job_id >= next_id));
BEGIN
    IF highest IS NULL THEN
        RETURN NULL;
    END IF;
    -- Of two callers, the second would set the sequence back to where the first had put it.
    PERFORM pg_advisory_xact_lock('rowcall.job_id_seq'::regclass::oid::integer, 0);
    -- The sequence is read again, since the highest id may have been drawn a moment ago. The gap of a million keeps this ahead
    -- of enqueues that draw ids meanwhile, with no lock that they would wait for. It also skips recent jobs that were not kept.
    RETURN (SELECT setval('rowcall.job_id_seq', least(highest + 1000000, (highest + 9007199254740991) / 2))
        FROM rowcall.job_id_seq WHERE last_value + is_called::integer <= highest);
END
$$;

-- A hash of the cause. It is computed from the errors, so it also covers the jobs that a version 1 replica has failed.
-- From V2.6__failure_hooks_and_causes.sql.
CREATE FUNCTION rowcall.cause_key(errors jsonb) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN ('x' || encode(sha256(convert_to(array_to_string(rowcall.cause_of(errors), E'\n'), 'UTF8')), 'hex'))::bit(64)::bigint;
END
$$;

-- What failures that belong together have in common: the root's type, and its message with # for each number, id and
-- mail address. An index depends on the result, so a change needs a new index.
-- From V2.6__failure_hooks_and_causes.sql.
CREATE FUNCTION rowcall.cause_of(errors jsonb) RETURNS text[] IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    root text[] := rowcall.root_error(errors -> -1);
    message text COLLATE "C" := root[2];
BEGIN
    message := regexp_replace(message, '[^\s"''(<=:,;[]+@[\w.-]*\w|[\w-]*[0-9][\w-]*', '#', 'g');
    message := regexp_replace(message, '#([.,:+]#)+', '#', 'g');
    RETURN ARRAY[root[1], btrim(regexp_replace(message, '\s+', ' ', 'g'))];
END
$$;

-- A job that a consumer holds, with the columns that a claim returns.
-- From V1__jobs_queues_and_workers.sql.
CREATE VIEW rowcall.claimed_job AS
SELECT id, attempts, attempts - forgiven AS spent, lane % 10 AS priority, rowcall.micros(run_at) AS run_at,
    false AS suspect, watched OR line <> '' AS followed, payload::text, headers::text,
    rowcall.envelope(created_at, first_leased_at, line, tenant)
FROM rowcall.job;

-- The transaction ids for whose sake PostgreSQL keeps dead rows, each with the start of its transaction where that is known.
-- From V2.5__queues_take_turns.sql.
CREATE VIEW rowcall.cleanup_holder (held, since) AS
-- A session of another database holds this one back only if it has written. Vacuum holds back nothing.
SELECT unnest(ARRAY[backend_xid, CASE WHEN coalesce(datname = current_database(), true) THEN backend_xmin END]), xact_start
FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
UNION ALL SELECT transaction, prepared FROM pg_prepared_xacts
UNION ALL SELECT xmin, NULL FROM pg_replication_slots;

-- The sleep or wait at which each job is suspended. Such a job is an ordinary scheduled job, due at that step's end.
-- From V2.3__steps_and_signals.sql.
CREATE VIEW rowcall.current_wait AS
SELECT * FROM rowcall.step
WHERE finished_at IS NULL AND until = (SELECT run_at FROM rowcall.job WHERE id = job_id AND claim IS NULL);

-- Merges a queue's declarations, setting by setting, so that a process that leaves one out does not remove it.
-- From V2__declarations_and_progress.sql.
CREATE FUNCTION rowcall.declared_settings(queue_name text, live_only boolean) RETURNS jsonb LANGUAGE sql STABLE AS $$
    WITH given AS (
        -- The queue's own settings go before defaults, those before version 1's, and a live process's before a stopped one's.
        SELECT key, value, process_id, started_at, rank() OVER (PARTITION BY key ORDER BY process_id = 0, is_default, stopped) AS place
        FROM rowcall.declaration LEFT JOIN rowcall.process ON id = process_id
        CROSS JOIN LATERAL (
            SELECT false, * FROM jsonb_each(settings) UNION ALL SELECT true, * FROM jsonb_each(defaults)
        ) setting (is_default, key, value)
        WHERE kind = 'queue' AND name = queue_name AND key <> 'sharedWith'
            -- The defaults of a process that only names the queue are not meant for another application's handler.
            AND (handles OR NOT is_default OR NOT EXISTS (SELECT FROM rowcall.declaration WHERE kind = 'queue' AND name = queue_name AND handles))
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

-- The edges that wait for any end of their parent. The wording is that of their index, and keeps the planner from
-- reading all of a parent's open edges by the primary key.
-- From V2.2__finished_parents.sql.
CREATE VIEW rowcall.edge_awaiting_end AS
SELECT ctid AS address, parent FROM rowcall.edge WHERE after_finished AND state NOT IN ('met', 'failed', 'cancelled');

-- Each edge, with the state that its parent has at this moment: open, met, failed or cancelled. The edge's own state
-- follows a parent's end only after a wake, and follows a retry only when the child is about to be released.
-- From V2.2__finished_parents.sql.
CREATE VIEW rowcall.edge_fate AS
SELECT parent, child, state, CASE WHEN state = 'met' THEN 'met' ELSE coalesce(
    (SELECT 'open' FROM rowcall.job WHERE id = parent),
    (SELECT replace(state, 'succeeded', 'met') FROM rowcall.finished_job WHERE id = parent),
    (SELECT CASE WHEN failed THEN 'failed' ELSE 'cancelled' END FROM rowcall.gone WHERE job_id = parent),
    (SELECT 'met' FROM rowcall.parent_without_result WHERE job_id = parent),
    CASE state WHEN 'open' THEN 'met' WHEN 'cut' THEN 'cancelled' ELSE state END) END AS fate
FROM rowcall.edge;

-- A quoted literal, json and jsonb all fit "anycompatible"; with an overload for each, a literal would be ambiguous.
-- From V1.4__enqueue_cancel_and_retry.sql.
CREATE FUNCTION rowcall.enqueue(
    queue text, payload anycompatible, run_at timestamptz DEFAULT NULL, priority integer DEFAULT NULL,
    headers jsonb DEFAULT NULL, group_key text DEFAULT NULL, unique_key text DEFAULT NULL, tenant text DEFAULT NULL
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    body json := payload;
    bytes integer := octet_length(body::text);
    max_bytes integer := (SELECT max_payload FROM rowcall.installation);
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

    job_id := rowcall.add_job(nextval('rowcall.job_id_seq'), queue, body, due, coalesce(priority, 4), nullif(headers, '{}'),
        coalesce('g:' || group_key, ''), unique_key, '0', false, tenant, '{}');

    -- The format of a Signal. The time is cut to the second so that PostgreSQL folds a bulk insert's into a few.
    PERFORM pg_notify('rowcall', CASE
        WHEN group_key IS NOT NULL THEN format('sql BLOCKED %s 0', queue)
        WHEN due > statement_timestamp() THEN format('sql SCHEDULED %s 0', queue)
        ELSE format('sql READY %s %s', queue, floor(date_part('epoch', due))::bigint * 1000000)
    END);
    RETURN job_id;
END
$$;

-- Enqueues the call of onFailure for a job that has failed or expired, if its queue's handler has that method. The job may
-- be in either table: a statement that deletes it in a WITH query calls this before the deletion has run.
-- From V2.6__failure_hooks_and_causes.sql.
CREATE FUNCTION rowcall.enqueue_failure_hook(failed_id bigint, queue_name text, error jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    hook_queue text := (SELECT failure_queue FROM rowcall.declaration WHERE name = queue_name AND failure_queue IS NOT NULL LIMIT 1);
BEGIN
    IF hook_queue IS NULL THEN
        RETURN;
    END IF;
    WITH hook AS (
        INSERT INTO rowcall.job (queue, payload, payload_bytes, lane, tenant, run_at, headers)
        SELECT hook_queue, payload, octet_length(payload::text), priority + 10 * (tenant IS NOT NULL)::integer, tenant, statement_timestamp(),
            (coalesce(headers, '{}') - 'rowcall-idempotency-key')
                || jsonb_build_object('rowcall-failed-job', failed_id::text, 'rowcall-failure', (error - 'trace')::text)
        FROM rowcall.any_job WHERE id = failed_id LIMIT 1
        RETURNING id
    )
    INSERT INTO rowcall.wake (queue, job_id) SELECT hook_queue, id FROM hook;
END
$$;

-- The fields of ClaimedJob.Envelope.
-- From V1__jobs_queues_and_workers.sql.
CREATE FUNCTION rowcall.envelope(created_at timestamptz, first_leased_at timestamptz, line text, tenant text) RETURNS text[] STABLE
RETURN ARRAY[rowcall.micros(created_at)::text, rowcall.micros(first_leased_at)::text, rowcall.group_of(line), tenant];

-- Adds to the backlog the wakes that have committed since the last call, and those on the sweep's next pages.
-- From V2.5__queues_take_turns.sql.
CREATE FUNCTION rowcall.find_wakes(INOUT place rowcall.wake_cursor) LANGUAGE plpgsql AS $$
DECLARE
    most_runs CONSTANT integer := 5000;
    sweep_pages CONSTANT integer := 1000;
    range_xids CONSTANT integer := 4096;
    seen pg_snapshot := pg_current_snapshot();
    runs rowcall.wake[];
BEGIN
    -- A run is the wakes of one transaction on one queue. Each takes one probe, however long it is.
    WITH RECURSIVE run (xid, queue, last_xid) AS (
        SELECT first.*, last_xid FROM (
            SELECT pg_snapshot_xmax(place.seen), (pg_snapshot_xmax(seen)::text::bigint - 1)::text::xid8
            UNION ALL
            SELECT xid, xid FROM pg_snapshot_xip(place.seen) AS xid WHERE pg_visible_in_snapshot(xid, seen)
        ) unseen (first_xid, last_xid)
        CROSS JOIN LATERAL (SELECT xid, queue FROM rowcall.wake WHERE xid BETWEEN first_xid AND last_xid ORDER BY xid, queue LIMIT 1) first
        UNION ALL
        SELECT next.*, last_xid FROM run CROSS JOIN LATERAL (
            SELECT xid, queue FROM rowcall.wake WHERE (xid, queue) > (run.xid, run.queue) AND xid <= last_xid
            ORDER BY xid, queue LIMIT 1) next
    )
    SELECT ARRAY(SELECT (xid, NULL, queue, NULL, NULL)::rowcall.wake FROM run LIMIT most_runs) INTO runs;

    -- After a failover, transaction ids that it has passed may be given out anew.
    IF place.seen IS NULL OR cardinality(runs) = most_runs OR pg_snapshot_xmax(seen) < pg_snapshot_xmax(place.seen) THEN
        place.sweep_page := 0;
    END IF;
    place.seen := seen;
    -- By pages and not by the index, where nothing bounds the walk over dead entries.
    IF place.sweep_page IS NOT NULL THEN
        runs := runs || ARRAY(
            SELECT (xid, NULL, queue, NULL, NULL)::rowcall.wake FROM rowcall.wake
            WHERE ctid >= rowcall.page_start(place.sweep_page) AND ctid < rowcall.page_start(place.sweep_page + sweep_pages)
            GROUP BY xid, queue);
        place.sweep_page := CASE WHEN place.sweep_page + sweep_pages < rowcall.pages('rowcall.wake') THEN place.sweep_page + sweep_pages END;
    END IF;

    -- A queue that was not waiting goes first. A range spans few transactions, or one that commits late would have it
    -- walk the dead wakes of all that came after.
    place.backlog := ARRAY(
        SELECT CASE WHEN known.xid <= found.first_xid
            THEN (queue, known.xid, known.line, known.job_id, greatest(known.last_xid, found.last_xid))::rowcall.wake_range
            WHEN found.first_xid IS NULL THEN (queue, known.xid, known.line, known.job_id, known.last_xid)::rowcall.wake_range
            ELSE (queue, found.first_xid, '', -1, greatest(known.last_xid, found.last_xid))::rowcall.wake_range END
        FROM (SELECT *, last_xid::text::bigint / range_xids AS span FROM unnest(place.backlog) WITH ORDINALITY) known
        FULL JOIN (
            SELECT queue, xid::text::bigint / range_xids AS span,
                min(xid::text::bigint)::text::xid8 AS first_xid, max(xid::text::bigint)::text::xid8 AS last_xid
            FROM unnest(runs) GROUP BY 1, 2) found USING (queue, span)
        ORDER BY ordinality NULLS FIRST);
END
$$;

-- Null unless the line is a group's.
-- From V1__jobs_queues_and_workers.sql.
CREATE FUNCTION rowcall.group_of(line text) RETURNS text IMMUTABLE RETURN CASE WHEN line LIKE 'g:%' THEN substr(line, 3) END;

-- Gives a job's steps, signals and parents to the job that takes its place: its dead letter, or a redriven copy.
-- From V2.3__steps_and_signals.sql.
CREATE FUNCTION rowcall.hand_over(old_id bigint, new_id bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    WITH steps AS (UPDATE rowcall.step SET job_id = new_id WHERE job_id = old_id RETURNING true),
        signals AS (UPDATE rowcall.signal SET job_id = new_id WHERE job_id = old_id RETURNING true),
        parents AS (UPDATE rowcall.edge SET child = new_id WHERE child = old_id RETURNING true)
    UPDATE rowcall.job SET watched = true, retried_at = CASE WHEN EXISTS (TABLE steps) THEN 'infinity' ELSE retried_at END
    WHERE id = new_id AND EXISTS (TABLE steps UNION ALL TABLE signals UNION ALL TABLE parents);
    RETURN new_id;
END
$$;

-- Acts on the wakes that name a job: marks a parent as watched, or tells its children of its end. A job that is not
-- kept has one of three fates: forgotten if it succeeded, dropped if it failed, and otherwise purged.
--   children: blocked jobs that may be free now
--   touched: ready jobs that their pollers have not heard of
--   stalled: parents that cannot be marked as watched yet
--   told_any: whether any child was told
-- From V2.4__lines_and_wakes.sql.
CREATE FUNCTION rowcall.handle_job_wakes(
    wakes rowcall.wake[], defaults jsonb, OUT children bigint[], OUT touched bigint[], OUT stalled bigint[], OUT told_any boolean
) LANGUAGE plpgsql AS $$
DECLARE
    budget integer := 2000;
    locked bigint[];
    share integer;
    told bigint[];
    woken record;
BEGIN
    children := '{}';
    touched := '{}';
    stalled := '{}';
    -- A missing parent may have been purged on a full disk, if its wake was begun before the repair had ended. In doubt
    -- its children are cancelled, which can be seen, and do not run without it.
    INSERT INTO rowcall.gone (job_id)
    SELECT named.job_id FROM rowcall.unrecorded_deletion CROSS JOIN LATERAL (
        SELECT job_id, xid FROM unnest(wakes) WHERE job_id BETWEEN 1 AND last_value - 1) named
    WHERE NOT EXISTS (SELECT FROM rowcall.repaired_deletion WHERE up_to >= last_value AND ended_by < named.xid)
        AND (SELECT true FROM rowcall.any_job WHERE id = named.job_id LIMIT 1) IS NULL
        AND (SELECT true FROM rowcall.parent_without_result kept WHERE kept.job_id = named.job_id) IS NULL
    ON CONFLICT DO NOTHING;
    locked := ARRAY(SELECT rowcall.handle_step_wakes(wakes));
    FOR woken IN
        SELECT *, count(is_awaited) OVER (ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS parents_left FROM (
            SELECT job_id, queue, job.watched,
                coalesce(job.state, (
                    SELECT CASE WHEN failed THEN 'dropped' ELSE 'purged' END FROM rowcall.gone WHERE gone.job_id = named.job_id
                ), 'forgotten') AS fate,
                (SELECT true FROM rowcall.edge WHERE parent = job_id AND state = 'open' LIMIT 1) AS is_awaited
            FROM (SELECT job_id, max(queue) AS queue FROM unnest(wakes) WHERE job_id <> 0 GROUP BY job_id) named
            LEFT JOIN LATERAL (SELECT state, watched FROM rowcall.any_job WHERE id = job_id LIMIT 1) job ON true
            OFFSET 0) looked
    LOOP
        IF rowcall.out_of_time() THEN
            INSERT INTO rowcall.wake (queue, job_id) VALUES (woken.queue, woken.job_id) ON CONFLICT DO NOTHING;
            CONTINUE;
        ELSIF woken.fate IN ('dropped', 'purged', 'forgotten') THEN
            DELETE FROM rowcall.edge WHERE child = woken.job_id;
        ELSIF woken.fate = 'blocked' THEN
            WITH reopened AS (UPDATE rowcall.edge SET state = 'open' WHERE child = woken.job_id AND state = 'cut' RETURNING parent)
            INSERT INTO rowcall.wake (queue, job_id) SELECT woken.queue, parent FROM reopened ON CONFLICT DO NOTHING;
            children := children || woken.job_id;
        ELSIF woken.fate IN ('scheduled', 'ready') AND woken.job_id <> ALL (locked) THEN
            touched := touched || woken.job_id;
        END IF;

        CONTINUE WHEN woken.is_awaited IS NULL;
        IF woken.fate NOT IN ('blocked', 'scheduled', 'ready', 'running') THEN
            -- Each parent gets a share, or one with a million children would keep the others' waiting.
            share := budget / woken.parents_left;
            IF woken.fate IN ('succeeded', 'forgotten') THEN
                told := rowcall.tell_children(woken.job_id, true, share, defaults);
            ELSE
                told := ARRAY(SELECT rowcall.tell_of_end(
                    woken.job_id, CASE WHEN woken.fate IN ('failed', 'dropped') THEN 'failed' ELSE 'cancelled' END, share));
                -- The other children of a failed job wait for its retry.
                IF woken.fate <> 'failed' THEN
                    told := told || rowcall.tell_children(woken.job_id, false, share - cardinality(told), defaults);
                END IF;
            END IF;
            children := children || told;
            budget := budget - cardinality(told);
            INSERT INTO rowcall.wake (queue, job_id)
            SELECT woken.queue, woken.job_id WHERE CASE woken.fate
                WHEN 'failed' THEN EXISTS (SELECT FROM rowcall.edge_awaiting_end WHERE parent = woken.job_id)
                ELSE EXISTS (SELECT FROM rowcall.edge WHERE parent = woken.job_id AND state = 'open') END
            ON CONFLICT DO NOTHING;
        ELSIF NOT woken.watched THEN
            -- Never a running job: that would fail its handler's REPEATABLE READ transaction.
            IF woken.fate <> 'running' AND rowcall.lock_waiting(woken.job_id) THEN
                UPDATE rowcall.job SET watched = true WHERE id = woken.job_id;
            ELSE
                stalled := stalled || woken.job_id;
                touched := array_remove(touched, woken.job_id);
                INSERT INTO rowcall.wake (queue, job_id) VALUES (woken.queue, woken.job_id) ON CONFLICT DO NOTHING;
            END IF;
        END IF;
    END LOOP;
    told_any := budget < 2000;
END
$$;

-- Makes a job due if the signal that it waits for has come, and deletes the steps and signals of a job that has gone.
-- A signal and the start of a wait each write a wake. The later of the two sees both, so no race can lose a signal.
-- Returns the jobs that it could not lock, and has written a new wake for.
-- From V2.3__steps_and_signals.sql.
CREATE FUNCTION rowcall.handle_step_wakes(wakes rowcall.wake[]) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
DECLARE
    woken record;
BEGIN
    FOR woken IN
        SELECT * FROM (
            SELECT named.*, (SELECT true FROM rowcall.signal WHERE job_id = named.job_id LIMIT 1) AS has_signal
            FROM (SELECT job_id, max(queue) AS queue FROM unnest(wakes) WHERE job_id <> 0 GROUP BY job_id) named OFFSET 0) named
        LEFT JOIN LATERAL (SELECT state, watched, finished_at FROM rowcall.any_job WHERE id = named.job_id LIMIT 1) job ON true
        WHERE has_signal OR state IS NULL
    LOOP
        -- The caller then writes all these wakes again.
        EXIT WHEN rowcall.out_of_time();
        -- The deletion of a succeeded job that is not watched would leave no wake. It has no steps, and needs no signal.
        IF woken.state IS NULL OR (woken.state = 'succeeded' AND NOT woken.watched) THEN
            DELETE FROM rowcall.step WHERE job_id = woken.job_id;
            DELETE FROM rowcall.signal WHERE job_id = woken.job_id;
        ELSIF woken.finished_at IS NOT NULL OR (woken.watched AND woken.state <> 'scheduled') THEN
            CONTINUE;
        ELSIF rowcall.lock_waiting(woken.job_id) THEN
            UPDATE rowcall.job SET watched = true WHERE id = woken.job_id AND NOT watched;
            UPDATE rowcall.job SET run_at = least(run_at, statement_timestamp()), seen_due_at = statement_timestamp()
            WHERE id = woken.job_id AND EXISTS (
                SELECT FROM rowcall.current_wait JOIN rowcall.signal USING (job_id, name) WHERE job_id = woken.job_id AND kind = 'signal');
        ELSE
            INSERT INTO rowcall.wake (queue, job_id) VALUES (woken.queue, woken.job_id) ON CONFLICT DO NOTHING;
            RETURN NEXT woken.job_id;
        END IF;
    END LOOP;
END
$$;

-- Turns the wakes that have been taken into ready jobs. The caller holds the unblocking lock.
--   readied: for each queue, the earliest of the ready jobs that are new, or that claims may have skipped
--   stalled: parents that cannot be marked as watched yet
--   again: whether it has left wakes of its own
--   moved: whether it got anything done
-- From V2.4__lines_and_wakes.sql.
CREATE FUNCTION rowcall.handle_wakes(
    wakes rowcall.wake[], keeps_idle_lines boolean, defaults jsonb,
    OUT readied json, OUT stalled bigint[], OUT again boolean, OUT moved boolean
) LANGUAGE plpgsql AS $$
DECLARE
    children bigint[];
    touched bigint[];
    lineless bigint[] := '{}';
    lines rowcall.wake[] := '{}';
    superseded bigint;
    woken record;
BEGIN
    -- A crash that undoes this brings its wakes back, and any claim's commit makes it durable first.
    SET LOCAL synchronous_commit = off;
    SELECT * INTO children, touched, stalled, moved FROM rowcall.handle_job_wakes(wakes, defaults);

    FOR woken IN
        WITH freed AS MATERIALIZED (
            SELECT asked.queue, line
            FROM (SELECT DISTINCT queue FROM unnest(wakes) WHERE job_id = 0 AND line = '') asked
            CROSS JOIN LATERAL (
                SELECT line FROM rowcall.turn
                WHERE turn.queue = asked.queue AND held AND rowcall.setting(asked.queue, 'onGroupFailure', defaults) <> 'hold'
                LIMIT 500) held_line
        ), asked_again AS (
            INSERT INTO rowcall.wake (queue) SELECT DISTINCT queue FROM freed ON CONFLICT DO NOTHING
        ), named AS MATERIALIZED (
            SELECT lineless_id, queue, line, min(first_id) AS first_id FROM (
                SELECT CASE WHEN line = '' THEN id END AS lineless_id, queue, line, id AS first_id FROM unnest(children) AS child
                CROSS JOIN LATERAL (SELECT id, queue, line, state FROM rowcall.job WHERE id = child LIMIT 1) job WHERE state = 'blocked'
                UNION ALL
                SELECT NULL, queue, line, first_id FROM unnest(wakes) WHERE line <> ''
                UNION ALL
                SELECT NULL, queue, line, NULL FROM freed) all_named
            GROUP BY lineless_id, queue, line
        ), lowered AS (
            -- The wake that told of a job with a low id is gone now, so the line's row must.
            UPDATE rowcall.turn SET waiting_from = first_id
            FROM named CROSS JOIN LATERAL (
                SELECT ctid AS address, waiting_from FROM rowcall.turn
                WHERE first_id IS NOT NULL AND queue = named.queue AND line = named.line ORDER BY job_id DESC LIMIT 1) latest
            WHERE turn.ctid = address AND first_id < latest.waiting_from
        )
        SELECT lineless_id, queue, line, EXISTS (SELECT FROM freed) AS frees FROM named ORDER BY lineless_id
    LOOP
        moved := moved OR woken.frees;
        superseded := CASE
            WHEN woken.line NOT LIKE 'd:%' THEN NULL
            WHEN rowcall.out_of_time() THEN 0
            ELSE rowcall.supersede(woken.queue, woken.line, defaults)
        END;
        IF superseded IS NOT NULL THEN
            INSERT INTO rowcall.wake (queue, line, first_id) VALUES (woken.queue, woken.line, NULL) ON CONFLICT DO NOTHING;
            touched := touched || nullif(superseded, 0);
        ELSIF woken.line <> '' THEN
            lines := lines || (NULL, NULL, woken.queue, woken.line, NULL)::rowcall.wake;
        ELSE
            lineless := lineless || woken.lineless_id;
        END IF;
    END LOOP;
    touched := touched || ARRAY(SELECT rowcall.make_ready(lineless))
        || ARRAY(SELECT rowcall.pass_turns(lines, keeps_idle_lines, defaults));

    SELECT coalesce(json_agg(earliest), '[]') INTO readied FROM (
        SELECT queue, run_at <= statement_timestamp() AS due, rowcall.micros(min(run_at)) AS "runAt"
        FROM unnest(touched) AS ready CROSS JOIN LATERAL (SELECT queue, run_at FROM rowcall.job WHERE id = ready LIMIT 1) job
        GROUP BY 1, 2) earliest;
    again := EXISTS (SELECT FROM rowcall.wake WHERE xid = pg_current_xact_id_if_assigned());
    moved := moved OR array_remove(touched, NULL) <> '{}' OR rowcall.out_of_time();
END
$$;

-- A job's first step sets its retried_at to infinity, so that expire-after never ends a job that is half done.
-- From V2.3__steps_and_signals.sql.
CREATE FUNCTION rowcall.has_steps(retried_at timestamptz) RETURNS boolean IMMUTABLE RETURN coalesce(retried_at = 'infinity', false);

-- The jobs that workers hold. Under an old snapshot, a search by worker alone would walk over all that it ever held.
-- From V1__jobs_queues_and_workers.sql.
CREATE VIEW rowcall.held_job AS
SELECT worker.id AS worker_id, held.id, held.queue, held.claim, held.attempts, held.attempts - held.forgiven AS spent
FROM rowcall.worker CROSS JOIN LATERAL (
    SELECT * FROM rowcall.job WHERE worker_id = worker.id AND claim = ANY (worker.open_claims)
    UNION ALL
    SELECT * FROM rowcall.job WHERE worker_id = worker.id AND claim >= worker.next_claim
    OFFSET 0 -- Keeps the planner from turning these probes into a join over the whole index.
) held;

-- Locks a running job until the step's record commits, and returns its id. It fails unless the job has this fencing token.
-- From V2.3__steps_and_signals.sql.
CREATE FUNCTION rowcall.hold_for_step(held bigint, token bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    is_marked boolean;
BEGIN
    SELECT rowcall.has_steps(retried_at) AND forgiven = attempts - 1 INTO is_marked
    FROM rowcall.job WHERE id = held AND claim = token FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RETURN rowcall.refuse_commit();
    END IF;
    -- The attempt becomes the first of a new budget. This update cannot fail a REPEATABLE READ transaction of the handler,
    -- because steps are refused inside one. The wakes of a watched job delete its steps when it goes.
    IF NOT is_marked THEN
        UPDATE rowcall.job SET retried_at = 'infinity', forgiven = attempts - 1, losses = 0, watched = true WHERE id = held;
    END IF;
    RETURN held;
END
$$;

-- From V1__jobs_queues_and_workers.sql.
CREATE FUNCTION rowcall.interval_of(micros bigint) RETURNS interval IMMUTABLE RETURN micros * interval '1 microsecond';

-- Whether a row, given by its xmin, is still as a snapshot saw it. Such rows only become fewer, so an action on them touches
-- no more than a confirmation has counted. An xmin has 32 bits, and is taken for the latest transaction that ends in those.
-- From V2.9__console.sql.
CREATE FUNCTION rowcall.is_unchanged(writer xid, seen pg_snapshot) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
DECLARE
    next_xid bigint := pg_snapshot_xmax(pg_current_snapshot())::text::bigint;
BEGIN
    RETURN pg_visible_in_snapshot((next_xid - (next_xid - writer::text::bigint) % 4294967296)::text::xid8, seen);
END
$$;

-- A job with all that is shown of it.
-- From V2.99__version.sql.
CREATE OR REPLACE VIEW rowcall.job_detail AS
SELECT any_job.*, fraction, note,
    CASE WHEN watched THEN ARRAY(SELECT parent FROM rowcall.edge WHERE child = id ORDER BY parent LIMIT 1000) END AS parents,
    CASE WHEN watched AND state = 'blocked' THEN ARRAY(
        SELECT parent FROM rowcall.edge WHERE child = id AND edge.state IN ('cut', 'open') ORDER BY edge.state, parent LIMIT 100)
    END AS awaited,
    CASE WHEN line <> '' AND state = 'blocked' THEN nullif(coalesce(
        (SELECT CASE WHEN idle_since IS NULL THEN turn.job_id END FROM rowcall.turn
            WHERE turn.queue = any_job.queue AND turn.line = any_job.line ORDER BY turn.job_id DESC LIMIT 1),
        (SELECT job.id FROM rowcall.job
            WHERE job.queue = any_job.queue AND job.state = 'blocked' AND job.line <= any_job.line
                AND (job.line, job.id) >= (any_job.line, rowcall.line_start(any_job.queue, any_job.line))
            ORDER BY job.line, job.id LIMIT 1)), id)
    END AS behind,
    CASE WHEN state = 'ready' THEN (SELECT paused FROM rowcall.queue WHERE name = queue) END AS paused
FROM rowcall.any_job
LEFT JOIN LATERAL (
    SELECT fraction, note FROM rowcall.job_progress WHERE job_id = id AND state <> 'succeeded'
    UNION ALL
    SELECT fraction, note FROM rowcall.job_note WHERE job_id = id AND state <> 'succeeded'
    LIMIT 1) noted ON true;

-- From V1__jobs_queues_and_workers.sql.
CREATE VIEW rowcall.jobs AS
SELECT id, queue, state, priority, attempts, payload, result, coalesce(headers, '{}') AS headers,
    run_at, created_at, started_at, finished_at, worker,
    (errors -> -1 ->> 'type') || coalesce(': ' || nullif(errors -> -1 ->> 'message', ''), '') AS last_error,
    rowcall.group_of(line) AS group_key,
    CASE WHEN line NOT LIKE 'd:%' THEN key END AS unique_key,
    CASE WHEN line LIKE 'd:%' THEN key END AS debounce_key,
    tenant
FROM rowcall.any_job;

-- A version 1 replica writes all of a queue's settings as it starts.
-- From V2__declarations_and_progress.sql.
CREATE FUNCTION rowcall.keep_declared_settings() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO rowcall.declaration (process_id, handles, kind, name, settings) VALUES (0, false, 'queue', new.name, new.configured)
    ON CONFLICT (kind, name, process_id) DO UPDATE SET settings = excluded.settings;
    new.configured := rowcall.declared_settings(new.name, true);
    RETURN new;
END
$$;

-- From V2__declarations_and_progress.sql.
CREATE TRIGGER keep_declared_settings BEFORE INSERT ON rowcall.queue
FOR EACH ROW WHEN (NOT new.configured ? 'declared') EXECUTE FUNCTION rowcall.keep_declared_settings();

-- For a job that succeeds on a queue that keeps no history: whether it must be kept all the same, for its children's sake.
-- From V2__declarations_and_progress.sql. It runs with enable_seqscan=off.
CREATE FUNCTION rowcall.keep_for_children(parent_id bigint, has_result boolean) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM rowcall.edge WHERE parent = parent_id) THEN
        RETURN false;
    END IF;
    INSERT INTO rowcall.parent_without_result (job_id) SELECT parent_id WHERE NOT has_result ON CONFLICT DO NOTHING;
    RETURN has_result;
END
$$;

-- The next tick of a paused schedule never comes. As a trigger, this also holds when a version 1 replica stores the schedule.
-- From V2.7__schedule_options.sql.
CREATE FUNCTION rowcall.keep_paused() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    new.next_tick := '9999-01-01Z';
    RETURN new;
END
$$;

-- From V2.7__schedule_options.sql.
CREATE TRIGGER keep_paused BEFORE UPDATE ON rowcall.schedule FOR EACH ROW WHEN (new.paused) EXECUTE FUNCTION rowcall.keep_paused();

-- Upkeep has long since ended the leases that lapsed before this, and their index entries are dead.
-- From V1__jobs_queues_and_workers.sql.
CREATE FUNCTION rowcall.leases_count_from() RETURNS timestamptz STABLE RETURN statement_timestamp() - interval '10 seconds';

-- In a trigger, so that no way of ending a job can strand the jobs behind it.
-- From V2.4__lines_and_wakes.sql.
CREATE OR REPLACE FUNCTION rowcall.leave_wakes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('rowcall.unrecorded', true) = 'on' THEN
        RETURN NULL;
    END IF;
    IF old.line <> '' AND TG_TABLE_NAME = 'job' THEN
        INSERT INTO rowcall.wake (queue, line, first_id) VALUES (old.queue, old.line, NULL) ON CONFLICT DO NOTHING;
    ELSIF old.line <> '' THEN
        -- A job that is retried comes back to its line with its old id.
        INSERT INTO rowcall.wake (queue, line, first_id) VALUES (old.queue, old.line, (SELECT id FROM rowcall.job WHERE id = old.id))
        ON CONFLICT ON CONSTRAINT wake_pkey DO UPDATE SET first_id = least(wake.first_id, excluded.first_id)
        WHERE excluded.first_id < wake.first_id OR (wake.first_id IS NULL AND excluded.first_id IS NOT NULL);
    END IF;
    IF old.watched OR TG_TABLE_NAME = 'finished_job' THEN
        INSERT INTO rowcall.wake (queue, job_id) VALUES (old.queue, old.id) ON CONFLICT DO NOTHING;
    END IF;
    IF old.state IN ('failed', 'cancelled') THEN
        INSERT INTO rowcall.gone (job_id, failed) SELECT old.id, old.state = 'failed'
        WHERE NOT EXISTS (SELECT FROM rowcall.any_job WHERE id = old.id);
    END IF;
    RETURN NULL;
END
$$;

-- From V1.2__unblocking.sql.
CREATE TRIGGER leave_wakes AFTER DELETE ON rowcall.job
FOR EACH ROW WHEN (old.watched OR old.line <> '') EXECUTE FUNCTION rowcall.leave_wakes();

-- From V1.2__unblocking.sql.
CREATE TRIGGER leave_wakes AFTER UPDATE OR DELETE ON rowcall.finished_job
FOR EACH ROW WHEN (old.watched OR old.state <> 'succeeded') EXECUTE FUNCTION rowcall.leave_wakes();

-- No blocked job of the line has a lower id than this.
-- From V2.4__lines_and_wakes.sql.
CREATE FUNCTION rowcall.line_start(queue_name text, line_name text) RETURNS bigint STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT search_from FROM rowcall.line_state WHERE queue = queue_name AND line = line_name ORDER BY job_id DESC LIMIT 1), 0);
END
$$;

-- The rows of turn, each with the id from which to search its line. Read one with "ORDER BY job_id DESC LIMIT 1".
-- From V2.4__lines_and_wakes.sql.
CREATE VIEW rowcall.line_state AS
SELECT ctid AS address, queue, line, job_id, held, idle_since, waiting_from, least(
    waiting_from,
    -- A job whose transaction committed late may have a lower id than the jobs that have run.
    (SELECT min(first_id) FROM rowcall.wake
        WHERE wake.queue || ' ' || wake.line = turn.queue || ' ' || turn.line AND wake.line <> '' AND first_id IS NOT NULL
            AND xid::text::bigint >= unseen_from),
    CASE WHEN unseen_older <> '{}' THEN (
        SELECT min(first_id) FROM rowcall.wake
        WHERE wake.queue || ' ' || wake.line = turn.queue || ' ' || turn.line AND wake.line <> '' AND first_id IS NOT NULL
            AND xid::text::bigint = ANY (unseen_older)) END) AS search_from
FROM rowcall.turn;

-- The schedules that were made at run time, or that a running process has in its properties.
-- From V2.7__schedule_options.sql.
CREATE OR REPLACE VIEW rowcall.live_schedule AS
SELECT * FROM rowcall.schedule
WHERE sets IS NULL OR sets && ARRAY(SELECT schedule_set FROM rowcall.worker) OR (
    SELECT true FROM rowcall.declaration JOIN rowcall.process ON id = process_id
    WHERE kind = 'schedule' AND name = schedule.name AND NOT stopped AND renewed_at + lease > statement_timestamp() LIMIT 1);

-- Locks a job unless it is running, or another transaction has it, which may stay open for long.
-- From V1.2__unblocking.sql.
CREATE FUNCTION rowcall.lock_waiting(wanted bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM rowcall.job WHERE id = wanted AND claim IS NULL FOR UPDATE SKIP LOCKED;
    RETURN FOUND;
END
$$;

-- Makes blocked jobs ready unless they wait for a parent, and returns those. They are due from now, and so behind the
-- jobs that were ready first.
-- From V2.2__finished_parents.sql.
CREATE OR REPLACE FUNCTION rowcall.make_ready(blocked bigint[]) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
BEGIN
    IF blocked = '{}' THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH free AS MATERIALIZED (
        SELECT id FROM unnest(blocked) AS id
        WHERE coalesce((SELECT rowcall.parents_are_done(id) FROM (SELECT FROM rowcall.edge WHERE child = id LIMIT 1) any_parent), true)
    ), readied AS (
        UPDATE rowcall.job SET state = 'ready', run_at = greatest(run_at, statement_timestamp()), seen_due_at = statement_timestamp()
        WHERE ctid = ANY (ARRAY(
            SELECT locked.ctid FROM free
            CROSS JOIN LATERAL (SELECT ctid FROM rowcall.job WHERE id = free.id AND claim IS NULL FOR UPDATE SKIP LOCKED) locked))
        RETURNING id
    ), skipped AS (
        INSERT INTO rowcall.wake (job_id) SELECT id FROM free EXCEPT SELECT id FROM readied ON CONFLICT DO NOTHING
    )
    SELECT id FROM readied;
END
$$;

-- Java passes intervals as microseconds, and times as microseconds since 1970. The planner inlines these functions.
-- From V1__jobs_queues_and_workers.sql.
CREATE FUNCTION rowcall.micros(span interval) RETURNS bigint IMMUTABLE RETURN date_part('epoch', span) * 1e6;

-- From V1__jobs_queues_and_workers.sql.
CREATE FUNCTION rowcall.micros(at timestamptz) RETURNS bigint STABLE RETURN date_part('epoch', at) * 1e6;

-- The indexes that the schema should have and has not. Building one reads its whole table, which a migration may do only if
-- the table is small. IndexBuilder builds the rest afterwards, without blocking writes.
-- From V2.8__deadlines_and_tenants.sql.
CREATE VIEW rowcall.missing_index AS
SELECT name, indexed, definition FROM (VALUES
    ('job_deadline', 'job', '(expire_at) WHERE expire_at IS NOT NULL'),
    ('edge_awaiting_end_by_parent', 'edge', '(parent) WHERE after_finished AND state NOT IN (''met'', ''failed'', ''cancelled'')'),
    ('failed_job_by_cause_key', 'finished_job', '(queue, rowcall.cause_key(errors), id) WHERE cause IS NOT NULL'),
    -- No claim has this predicate, so the planner cannot use these two for one.
    ('job_of_tenant', 'job', '(tenant, id) WHERE tenant <> '''''),
    ('finished_job_of_tenant', 'finished_job', '(tenant, state, id) WHERE tenant <> ''''')
) wanted (name, indexed, definition)
WHERE NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('rowcall.' || name) AND indisvalid);

-- Up to so many tenants that have a job to claim, in the order of their turns after the one that was served last.
-- Jobs with no tenant have the turn '', at the point where the round starts again.
-- From V1.3__fairness_and_limits.sql.
CREATE FUNCTION rowcall.next_tenants(
    queue_name text, tenant_lane integer, served text, wanted integer, due_from timestamptz, born_after timestamptz, losses_below integer
) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    tenants text[] := '{}';
    reached text COLLATE "C" := served;
    wrapped boolean := false;
BEGIN
    WHILE cardinality(tenants) - wrapped::integer < wanted LOOP
        SELECT turn INTO reached FROM rowcall.tenant_job
        WHERE queue = queue_name AND lane = tenant_lane AND turn > reached AND run_at >= due_from
            AND coalesce(retried_at, created_at) > born_after AND losses < losses_below
        ORDER BY turn, run_at, id LIMIT 1 FOR UPDATE SKIP LOCKED;
        EXIT WHEN wrapped AND (NOT FOUND OR reached > served);
        wrapped := wrapped OR NOT FOUND;
        reached := coalesce(reached, '');
        tenants := tenants || reached;
    END LOOP;
    RETURN tenants;
END
$$;

-- From V1.1__topics_and_schedules.sql.
CREATE TRIGGER no_loops AFTER INSERT OR UPDATE ON rowcall.queue FOR EACH STATEMENT EXECUTE FUNCTION rowcall.refuse_loops();

-- A call of "unblock" that met the statement timeout would take the same wakes again, for ever. So it stops early.
-- From V1.2__unblocking.sql.
CREATE FUNCTION rowcall.out_of_time() RETURNS boolean LANGUAGE sql AS $$
    SELECT clock_timestamp() > statement_timestamp() + interval '1 second'
$$;

-- For walks through a table by its pages, each step of which is bounded however many of the rows are dead.
-- From V2.5__queues_take_turns.sql.
CREATE FUNCTION rowcall.page_start(page bigint) RETURNS tid STABLE RETURN format('(%s,0)', page)::tid;

-- From V2.5__queues_take_turns.sql.
CREATE FUNCTION rowcall.pages(walked regclass) RETURNS bigint RETURN pg_relation_size(walked) / current_setting('block_size')::integer;

-- Counts a job's parents by their state. Returns no row if the job is not kept.
-- From V2.2__finished_parents.sql. It runs with enable_seqscan=off, jit=off, plan_cache_mode=force_generic_plan.
CREATE FUNCTION rowcall.parent_counts(child_id bigint)
RETURNS TABLE (unfinished bigint, succeeded bigint, failed bigint, cancelled bigint)
STABLE LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    child_state text := (SELECT state FROM rowcall.any_job WHERE id = child_id LIMIT 1);
BEGIN
    RETURN QUERY
    SELECT count(*) FILTER (WHERE fate = 'open'), count(*) FILTER (WHERE fate = 'met'),
        count(*) FILTER (WHERE fate = 'failed'), count(*) FILTER (WHERE fate = 'cancelled')
    FROM (
        -- Once the child has been released, a parent's retry no longer changes the outcome that it sees.
        SELECT CASE WHEN child_state <> 'blocked' AND state IN ('cancelled', 'failed') THEN state ELSE fate END AS fate
        FROM rowcall.edge_fate WHERE child = child_id OFFSET 0) parents
    HAVING child_state IS NOT NULL;
END
$$;

-- Whether a job waits for no parent. A parent that had failed or was cancelled may have been retried since. Its edge then
-- opens again, and the retried parent's end will leave a wake.
-- From V2.2__finished_parents.sql.
CREATE FUNCTION rowcall.parents_are_done(child_id bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT integer := 10000;
    changed bigint := batch;
BEGIN
    IF (SELECT true FROM rowcall.edge WHERE child = child_id AND state IN ('cut', 'open') LIMIT 1) THEN
        RETURN false;
    ELSIF NOT EXISTS (SELECT FROM rowcall.edge WHERE child = child_id AND state IN ('cancelled', 'failed')) THEN
        RETURN true;
    ELSIF NOT rowcall.out_of_time() THEN
        UPDATE rowcall.edge SET state = outdated.fate
        FROM (
            SELECT parent, state, fate FROM rowcall.edge_fate
            WHERE child = child_id AND state IN ('cancelled', 'failed') AND fate <> state LIMIT batch) outdated
        WHERE edge.ctid = (SELECT ctid FROM rowcall.edge WHERE parent = outdated.parent AND state = outdated.state AND child = child_id);
        GET DIAGNOSTICS changed = ROW_COUNT;
    END IF;
    IF changed = batch THEN
        -- Not all parents have been looked at, so the next call goes on.
        INSERT INTO rowcall.wake (job_id) VALUES (child_id) ON CONFLICT DO NOTHING;
        RETURN false;
    END IF;
    RETURN NOT EXISTS (SELECT FROM rowcall.edge WHERE child = child_id AND state = 'open');
END
$$;

-- Gives each line's turn to its first job if the last holder is done with it. Returns the jobs that it has made ready.
-- From V2.4__lines_and_wakes.sql.
CREATE FUNCTION rowcall.pass_turns(lines rowcall.wake[], keeps_idle_lines boolean, defaults jsonb) RETURNS SETOF bigint
LANGUAGE plpgsql AS $$
DECLARE
    -- From before the search, which therefore sees all that this does.
    seen pg_snapshot := pg_current_snapshot();
    -- Recent transactions are searched as a range, so that the list of older ones is nearly always empty.
    recent bigint := greatest(pg_snapshot_xmin(seen)::text::bigint, pg_snapshot_xmax(seen)::text::bigint - 100);
    older bigint[];
BEGIN
    IF lines = '{}' THEN
        RETURN;
    END IF;
    older := ARRAY(SELECT xid::text::bigint FROM pg_snapshot_xip(seen) AS xid WHERE xid::text::bigint < recent);
    RETURN QUERY
    WITH looked AS MATERIALIZED (
        SELECT woken.*, holder.*, first.id AS first_id, coalesce(first.follows, false) AS next_runs,
            -- A holder that is blocked was retried, or handed back by a consumer, and keeps its place.
            CASE WHEN holder.state = 'blocked' THEN holder.job_id ELSE first.id END AS next
        FROM (SELECT queue, line, rowcall.out_of_time() AS late FROM unnest(lines)) woken
        LEFT JOIN LATERAL (
            SELECT address, job_id, held, idle_since, waiting_from, search_from, state, CASE state
                WHEN 'failed' THEN line LIKE 'g:%' AND rowcall.setting(queue, 'onGroupFailure', defaults) = 'hold'
                ELSE state NOT IN ('succeeded', 'cancelled')
            END AS stays
            FROM (
                SELECT * FROM rowcall.line_state WHERE NOT late AND queue = woken.queue AND line = woken.line
                ORDER BY job_id DESC LIMIT 1) latest
            LEFT JOIN LATERAL (SELECT state FROM rowcall.any_job WHERE id = job_id AND idle_since IS NULL LIMIT 1) job ON true
        ) holder ON true
        LEFT JOIN LATERAL (
            SELECT id, follows FROM rowcall.job
            WHERE NOT late AND stays IS NOT TRUE AND queue = woken.queue AND (state = 'blocked' OR follows)
                AND (line, id) >= (woken.line, coalesce(search_from, 0)) AND line <= woken.line
            ORDER BY line, id LIMIT 1
        ) first ON true
    ), readied AS MATERIALIZED (
        SELECT id FROM rowcall.make_ready(ARRAY(SELECT next FROM looked WHERE next IS NOT NULL AND NOT next_runs)) AS id
    ), decided AS MATERIALIZED (
        SELECT *, CASE WHEN stays THEN job_id WHEN next_runs OR next IN (SELECT id FROM readied) THEN next END AS owner,
            coalesce(stays AND state = 'failed', false) AS holds
        FROM looked WHERE NOT late
    ), begun AS (
        INSERT INTO rowcall.turn (queue, line, job_id, waiting_from, unseen_from, unseen_older)
        SELECT queue, line, owner, first_id, recent, older FROM decided WHERE address IS NULL AND owner IS NOT NULL
    ), changed AS (
        UPDATE rowcall.turn SET job_id = coalesce(owner, turn.job_id), held = holds,
            idle_since = CASE WHEN owner IS NULL THEN statement_timestamp() END,
            waiting_from = coalesce(first_id, search_from), unseen_from = recent, unseen_older = older
        FROM decided WHERE turn.ctid = address AND CASE
            WHEN owner IS NULL THEN keeps_idle_lines AND decided.idle_since IS NULL
            ELSE (owner, holds) <> (decided.job_id, decided.held) OR decided.idle_since IS NOT NULL END
    ), ended AS (
        DELETE FROM rowcall.turn WHERE ctid = ANY (ARRAY(
            SELECT address FROM decided WHERE owner IS NULL AND address IS NOT NULL AND NOT keeps_idle_lines))
    ), put_off AS (
        INSERT INTO rowcall.wake (queue, line, first_id) SELECT queue, line, NULL FROM looked WHERE late ON CONFLICT DO NOTHING
    )
    SELECT id FROM readied;
END
$$;

-- A job's completion is sent together with its COMMIT, and only an error keeps the server from running that.
-- From V2.1__job_ids_and_commits.sql.
CREATE FUNCTION rowcall.refuse_commit() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = 'RC001', MESSAGE = 'The job was cancelled or went to another worker, so this attempt cannot commit';
END
$$;

-- A job that ends makes jobs on other queues: its status events, and its dead letter. None may lead back.
-- From V1.1__topics_and_schedules.sql.
CREATE FUNCTION rowcall.refuse_loops() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    looping text;
BEGIN
    -- Or two changes could each close half of a loop.
    PERFORM pg_advisory_xact_lock(TG_RELID::integer, 0);
    WITH RECURSIVE feed (source, target, way) AS (
        SELECT source.name, queue.name, 'topic ' || topic
        FROM rowcall.announcing_queue source JOIN rowcall.queue ON queue.settings -> 'topics' @> to_jsonb(topic)
        UNION ALL
        SELECT name, settings ->> 'deadLetterQueue', 'dead letters' FROM rowcall.queue WHERE settings ->> 'deadLetterQueue' <> ''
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

-- Makes a failed or cancelled job live again, and returns its queue. Null if its deadline has passed, another job has its
-- unique key, or a parent that it still needs is cancelled or purged.
-- From V2.8__deadlines_and_tenants.sql. It runs with enable_seqscan=off, jit=off, plan_cache_mode=force_generic_plan.
CREATE OR REPLACE FUNCTION rowcall.retry(retried bigint, in_bulk boolean) RETURNS text
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    patience text := current_setting('lock_timeout');
    holder bigint;
    ended record;
BEGIN
    SELECT queue, line, key INTO ended FROM rowcall.finished_job
    WHERE id = retried AND state <> 'succeeded' AND (expire_at <= statement_timestamp()) IS NOT TRUE FOR UPDATE;
    IF NOT FOUND OR EXISTS (
        SELECT FROM rowcall.edge WHERE child = retried AND state IN ('cut', 'open') AND NOT after_finished
            AND ((SELECT state FROM rowcall.finished_job WHERE id = parent) = 'cancelled'
                OR (SELECT true FROM rowcall.gone WHERE job_id = parent))
    ) THEN
        RETURN NULL;
    END IF;
    IF ended.key IS NOT NULL AND ended.line NOT LIKE 'd:%' THEN
        BEGIN
            -- A bulk retry holds other keys, so by waiting for a producer it could deadlock with it, and abort it.
            PERFORM set_config('lock_timeout', CASE WHEN in_bulk THEN '10ms' ELSE patience END, true);
            holder := rowcall.take_key(ended.queue, ended.key, retried, '0', false);
            PERFORM set_config('lock_timeout', patience, true);
        EXCEPTION WHEN lock_not_available THEN
            RETURN NULL;
        END;
        IF holder <> retried THEN
            RETURN NULL;
        END IF;
    END IF;
    -- Watched, because children may have been enqueued while it was failed.
    WITH revived AS (DELETE FROM rowcall.finished_job WHERE id = retried RETURNING *)
    INSERT INTO rowcall.job (id, queue, lane, attempts, forgiven, run_at, retried_at, created_at, watched, line, key, tenant,
        expire_at, payload, payload_bytes, headers, errors, state)
    SELECT id, queue, priority + 10 * (tenant IS NOT NULL)::integer, attempts, attempts, statement_timestamp(),
        CASE WHEN EXISTS (SELECT FROM rowcall.step WHERE job_id = retried) THEN 'infinity' ELSE statement_timestamp() END,
        created_at, true, line, key, tenant, expire_at, payload, octet_length(payload::text), headers, errors,
        CASE WHEN line <> '' OR EXISTS (SELECT FROM rowcall.edge WHERE child = retried AND state <> 'met') THEN 'blocked' ELSE 'ready' END
    FROM revived;
    RETURN ended.queue;
END
$$;

-- The type and the message of the exception at the root of an error. StoredError ends each trace with that exception.
-- From V2.6__failure_hooks_and_causes.sql.
CREATE FUNCTION rowcall.root_error(error jsonb) RETURNS text[] IMMUTABLE LANGUAGE plpgsql AS $$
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

-- From V1__jobs_queues_and_workers.sql.
CREATE VIEW rowcall.running_job AS
SELECT id, queue FROM rowcall.held_job
UNION ALL
SELECT id, queue FROM rowcall.job WHERE lapses_at > rowcall.leases_count_from();

-- By name where both have one. Otherwise by package, where a test's or a tool's main class may lie below the application's.
-- From V2__declarations_and_progress.sql.
CREATE FUNCTION rowcall.same_application(one rowcall.process, other rowcall.process) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(one.application = other.application,
        starts_with(one.package || '.', other.package || '.') OR starts_with(other.package || '.', one.package || '.'))
$$;

-- Stores a signal, and returns 'sent', 'duplicate', 'finished' or 'full'. It does not touch the job's row, which the
-- sender's transaction would keep locked.
-- From V2.3__steps_and_signals.sql. It runs with enable_seqscan=off, jit=off, plan_cache_mode=force_generic_plan.
CREATE FUNCTION rowcall.send_signal(receiver bigint, signal_name text, body json, most_signals integer, most_bytes integer)
RETURNS text LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    -- A job that has failed on an unreadable signal takes the replacement, so that its retry can succeed.
    queue_name text := coalesce((SELECT queue FROM rowcall.job WHERE id = receiver), (
        SELECT queue FROM rowcall.finished_job WHERE id = receiver AND state || '' = 'failed'
            AND (SELECT unreadable FROM rowcall.signal WHERE job_id = receiver AND name = signal_name)));
    refusal text;
BEGIN
    SELECT CASE
        WHEN queue_name IS NULL THEN 'finished'
        WHEN bool_or(name = signal_name) THEN 'duplicate'
        WHEN count(*) >= most_signals OR coalesce(sum(bytes), 0) + octet_length(body::text) > most_bytes THEN 'full'
    END INTO refusal FROM rowcall.signal WHERE job_id = receiver AND NOT (name = signal_name AND unreadable);
    IF refusal IS NOT NULL THEN
        RETURN refusal;
    END IF;
    DELETE FROM rowcall.signal WHERE job_id = receiver AND name = signal_name AND unreadable;
    INSERT INTO rowcall.signal (job_id, name, value, bytes) VALUES (receiver, signal_name, body, octet_length(body::text))
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN 'duplicate';
    END IF;
    INSERT INTO rowcall.wake (queue, job_id) VALUES (queue_name, receiver) ON CONFLICT DO NOTHING;
    RETURN 'sent';
END
$$;

-- A queue's stored setting. One that no process has named follows the caller's defaults.
-- From V1.4__enqueue_cancel_and_retry.sql.
CREATE FUNCTION rowcall.setting(queue_name text, setting_name text, defaults jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce((SELECT settings ->> setting_name FROM rowcall.queue WHERE name = queue_name), defaults ->> setting_name)
$$;

-- A job's latest 100 steps, oldest first, with the results that are small enough to show. Null if it has none.
-- From V2.3__steps_and_signals.sql. It runs with enable_seqscan=off, jit=off.
CREATE FUNCTION rowcall.shown_steps(shown_id bigint) RETURNS json STABLE LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT json_agg(json_build_object(
            'name', name, 'kind', kind, 'until', rowcall.micros(until), 'finishedAt', rowcall.micros(finished_at),
            'hasResult', result IS NOT NULL,
            -- The stored size is asked first, so that a large value is not read.
            'result', CASE WHEN pg_column_size(result) > 1004 THEN NULL WHEN octet_length(result::text) <= 1000 THEN result::text END
        ) ORDER BY created_at)
        FROM (SELECT * FROM rowcall.step WHERE job_id = shown_id ORDER BY created_at DESC LIMIT 100) latest);
END
$$;

-- Cancels jobs of a debounce key that have not started, but for the newest. Returns the last that it cancelled, 0 if
-- all are locked, and null if there are none.
-- From V2.4__lines_and_wakes.sql.
CREATE OR REPLACE FUNCTION rowcall.supersede(queue_name text, line_name text, defaults jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    start bigint := rowcall.line_start(queue_name, line_name);
    unstarted_holder bigint := (
        SELECT id FROM rowcall.job WHERE attempts = 0 AND NOT rowcall.has_steps(retried_at) AND id = (
            SELECT job_id FROM rowcall.turn WHERE queue = queue_name AND line = line_name ORDER BY job_id DESC LIMIT 1));
    newest bigint := greatest(unstarted_holder, (
        SELECT id FROM rowcall.job
        WHERE queue = queue_name AND state = 'blocked' AND line BETWEEN line_name AND line_name AND (line, id) >= (line_name, start)
        ORDER BY line DESC, id DESC LIMIT 1));
    older bigint;
    cancelled bigint := 0;
BEGIN
    FOR older IN
        SELECT unstarted_holder WHERE unstarted_holder < newest
        UNION
        (SELECT id FROM rowcall.job
        WHERE queue = queue_name AND state = 'blocked' AND (line, id) >= (line_name, start) AND line <= line_name
            AND id + 0 < newest AND attempts = 0 AND NOT rowcall.has_steps(retried_at)
        ORDER BY line, id LIMIT 200)
    LOOP
        EXIT WHEN rowcall.out_of_time();
        PERFORM FROM rowcall.job WHERE id = older AND attempts = 0 AND NOT rowcall.has_steps(retried_at) FOR UPDATE SKIP LOCKED;
        IF FOUND THEN
            PERFORM rowcall.cancel(
                older, jsonb_build_object('type', 'superseded', 'message', format('Job %s has the same debounce key', newest)), defaults);
            cancelled := older;
        END IF;
    END LOOP;
    RETURN CASE WHEN FOUND THEN cancelled END;
END
$$;

-- Takes a key for a job that is about to become live, and returns the job that has it then. With window_only, it takes
-- the key even from an unfinished job whose window has passed.
-- From V1.4__enqueue_cancel_and_retry.sql. It runs with enable_seqscan=off, jit=off, plan_cache_mode=force_generic_plan.
CREATE FUNCTION rowcall.take_key(queue_name text, key_name text, taker bigint, key_window interval, window_only boolean)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    kept_until timestamptz;
    holder bigint;
BEGIN
    WHILE holder IS NULL LOOP
        DELETE FROM rowcall.unique_key
        WHERE queue = queue_name AND key = key_name AND (until <= statement_timestamp() OR job_id = taker)
            AND (window_only OR (SELECT id FROM rowcall.job WHERE id = job_id) IS NULL)
        RETURNING until INTO kept_until;
        -- Not DO UPDATE: a duplicate must lock nothing, or others would wait for its transaction.
        INSERT INTO rowcall.unique_key (queue, key, job_id, until)
        VALUES (queue_name, key_name, taker, greatest(kept_until, statement_timestamp() + key_window))
        ON CONFLICT DO NOTHING RETURNING job_id INTO holder;
        IF NOT FOUND THEN
            SELECT job_id INTO holder FROM rowcall.unique_key WHERE queue = queue_name AND key = key_name;
        END IF;
    END LOOP;
    RETURN holder;
END
$$;

-- Takes a batch of wakes, in which the queues at the front of the backlog have equal shares. Those that have more go to the back.
-- From V2.5__queues_take_turns.sql.
CREATE FUNCTION rowcall.take_queues_wakes(INOUT backlog rowcall.wake_range[], OUT wakes rowcall.wake[]) LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT integer := 500;
    served integer := least(cardinality(backlog), 50);
    waiting rowcall.wake_range;
    share integer;
    taken rowcall.wake[];
    last rowcall.wake;
BEGIN
    wakes := '{}';
    FOR place IN 1..served LOOP
        waiting := backlog[place];
        share := (batch - cardinality(wakes)) / (served - place + 1);
        WITH removed AS (
            DELETE FROM rowcall.wake WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM rowcall.wake
                WHERE (xid, queue, line, job_id) > (waiting.xid, waiting.queue, waiting.line, waiting.job_id)
                    AND (xid, queue) <= (waiting.last_xid, waiting.queue) AND queue BETWEEN waiting.queue AND waiting.queue
                ORDER BY xid, queue, line, job_id LIMIT share))
            RETURNING wake, xid, line, job_id
        )
        SELECT coalesce(array_agg(wake ORDER BY xid, line, job_id), '{}') INTO taken FROM removed;
        wakes := wakes || taken;
        IF cardinality(taken) = share THEN
            last := taken[share];
            backlog := backlog || (waiting.queue, last.xid, last.line, last.job_id, waiting.last_xid)::rowcall.wake_range;
        END IF;
    END LOOP;
    backlog := backlog[served + 1:];
END
$$;

-- Locks the jobs that are next by priority and then by turn, and returns their ids in that order.
--   served: for each priority from 0, the tenant that was served last
--   due_from: for each lane from 0, a time before which no ready job is due
-- From V1.3__fairness_and_limits.sql.
CREATE FUNCTION rowcall.take_turns(
    queue_name text, wanted integer, served text[], due_from timestamptz[], born_after timestamptz, losses_below integer
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    taken bigint[] := '{}';
    level integer;
    tenants text[];
    share integer;
    picked bigint[];
    deepest integer;
BEGIN
    FOR level IN
        SELECT DISTINCT (place - 1) % 10 FROM unnest(due_from) WITH ORDINALITY AS mark (since, place)
        CROSS JOIN LATERAL (
            SELECT FROM rowcall.job
            WHERE queue = queue_name AND state = 'ready' AND lane = place - 1 AND run_at BETWEEN since AND statement_timestamp()
            LIMIT 1) due
        ORDER BY 1 DESC
    LOOP
        UPDATE rowcall.job SET seen_due_at = statement_timestamp() WHERE ctid = ANY (ARRAY(
            SELECT address FROM rowcall.tenant_job
            WHERE queue = queue_name AND lane = level + 10 AND turn = '' AND run_at BETWEEN due_from[level + 11] AND statement_timestamp()
            ORDER BY run_at, id LIMIT greatest(wanted, 1000) FOR UPDATE SKIP LOCKED));

        tenants := rowcall.next_tenants(queue_name, level + 10, served[level + 1], wanted, due_from[level + 11], born_after, losses_below);
        share := (wanted - 1) / cardinality(tenants) + 1;
        LOOP
            SELECT coalesce(array_agg(id ORDER BY round, place), '{}'), coalesce(max(round), 0) INTO picked, deepest
            FROM unnest(tenants) WITH ORDINALITY AS next (name, place)
            CROSS JOIN LATERAL (
                SELECT id, row_number() OVER (ORDER BY run_at, id) AS round FROM (
                    SELECT * FROM (
                        SELECT id, run_at FROM rowcall.tenant_job
                        WHERE name <> '' AND queue = queue_name AND lane = level + 10 AND turn = name AND run_at >= due_from[level + 11]
                            AND coalesce(retried_at, created_at) > born_after AND losses < losses_below
                        ORDER BY run_at, id LIMIT share FOR UPDATE SKIP LOCKED) of_tenant
                    UNION ALL
                    SELECT * FROM (
                        SELECT id, run_at FROM rowcall.job
                        WHERE name = '' AND queue = queue_name AND state = 'ready' AND lane = level
                            AND run_at BETWEEN due_from[level + 1] AND statement_timestamp()
                            AND coalesce(retried_at, created_at) > born_after AND losses < losses_below
                        ORDER BY run_at, id LIMIT share FOR UPDATE SKIP LOCKED) of_none
                ) own
            ) dealt;
            -- Those that have more make up for those that had less than their share.
            EXIT WHEN cardinality(picked) >= wanted OR deepest < share;
            share := 2 * share;
        END LOOP;

        taken := taken || picked[:wanted];
        wanted := wanted - cardinality(picked);
        EXIT WHEN wanted <= 0;
    END LOOP;
    RETURN taken;
END
$$;

-- Takes a batch of wakes. Under an old snapshot, a search from the top would walk all that were ever taken, so the
-- caller keeps a cursor: each wake that is left has a transaction id from next_xid on, or one among open_xids.
-- From V1.2__unblocking.sql.
CREATE FUNCTION rowcall.take_wakes(INOUT next_xid xid8, INOUT open_xids xid8[], OUT wakes rowcall.wake[], OUT is_full boolean)
LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT integer := 500;
    seen pg_snapshot := pg_current_snapshot();
    late rowcall.wake[] := '{}';
BEGIN
    IF open_xids <> '{}' THEN
        WITH taken AS (
            DELETE FROM rowcall.wake WHERE ctid = ANY (ARRAY(SELECT ctid FROM rowcall.wake WHERE xid = ANY (open_xids) LIMIT batch))
            RETURNING wake
        )
        SELECT coalesce(array_agg(wake), '{}') INTO late FROM taken;
    END IF;
    WITH taken AS (
        DELETE FROM rowcall.wake WHERE ctid = ANY (ARRAY(SELECT ctid FROM rowcall.wake WHERE xid >= next_xid ORDER BY xid LIMIT batch))
        RETURNING wake
    )
    SELECT coalesce(array_agg(wake), '{}') INTO wakes FROM taken;

    next_xid := least(pg_snapshot_xmax(seen), CASE WHEN cardinality(wakes) = batch THEN (SELECT xid FROM unnest(wakes) ORDER BY xid DESC LIMIT 1) END);
    open_xids := ARRAY(
        SELECT pg_snapshot_xip(seen) UNION SELECT unnest(open_xids) WHERE cardinality(late) = batch);
    is_full := batch IN (cardinality(late), cardinality(wakes));
    wakes := late || wakes;
END
$$;

-- Lets up to so many of a parent's waiting children know its fate, and returns them. If the parent has not succeeded, this
-- cancels the children that needed its success.
-- From V2.2__finished_parents.sql.
CREATE OR REPLACE FUNCTION rowcall.tell_children(parent_id bigint, succeeded boolean, most integer, defaults jsonb)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    told bigint[] := '{}';
    doomed bigint;
BEGIN
    IF succeeded THEN
        WITH met AS (
            UPDATE rowcall.edge SET state = 'met'
            WHERE ctid = ANY (ARRAY(SELECT ctid FROM rowcall.edge WHERE parent = parent_id AND state = 'open' LIMIT most))
            RETURNING child
        )
        SELECT coalesce(array_agg(child), '{}') INTO told FROM met;
        RETURN told;
    END IF;

    FOR doomed IN SELECT child FROM rowcall.edge WHERE parent = parent_id AND state = 'open' AND NOT after_finished LIMIT most LOOP
        EXIT WHEN rowcall.out_of_time();
        IF rowcall.lock_waiting(doomed) THEN
            PERFORM rowcall.cancel(doomed, jsonb_build_object(
                'type', 'parent cancelled', 'message', format('Job %s, which it ran after, was cancelled or purged', parent_id)), defaults);
        ELSE
            CONTINUE WHEN EXISTS (SELECT FROM rowcall.job WHERE id = doomed);
        END IF;
        -- If the child is retried, its own wake reopens the edge.
        UPDATE rowcall.edge SET state = 'cut' WHERE parent = parent_id AND state = 'open' AND child = doomed;
        told := told || doomed;
    END LOOP;
    RETURN told;
END
$$;

-- Tells up to so many afterFinished children that their parent has failed or was cancelled, and returns them.
-- From V2.2__finished_parents.sql.
CREATE FUNCTION rowcall.tell_of_end(parent_id bigint, ending text, most integer) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    UPDATE rowcall.edge SET state = ending
    WHERE ctid = ANY (ARRAY(SELECT address FROM rowcall.edge_awaiting_end WHERE parent = parent_id LIMIT most))
    RETURNING child;
END
$$;

-- Tenants' ready jobs, by turn. Those that are not known to be due have the turn '', so that a search for the next
-- tenant passes none that has nothing to run. "NOT IN" keeps the planner from using job_ready for these searches.
-- From V2.8__deadlines_and_tenants.sql.
CREATE OR REPLACE VIEW rowcall.tenant_job AS
SELECT ctid AS address, id, run_at, created_at, retried_at, seen_due_at, started_at, first_leased_at, worker_id, lapses_at, claim,
    receipt, receipt_attempt, attempts, forgiven, losses, payload_bytes, lane, watched, follows, queue, line, key, tenant, state,
    worker, payload, headers, errors, CASE WHEN run_at <= coalesce(seen_due_at, created_at) THEN tenant ELSE '' END AS turn, expire_at
FROM rowcall.job WHERE tenant IS NOT NULL AND state NOT IN ('blocked', 'running');

-- From V1__jobs_queues_and_workers.sql.
CREATE FUNCTION rowcall.time_of(micros bigint) RETURNS timestamptz STABLE RETURN timestamptz 'epoch' + rowcall.interval_of(micros);

-- What a version 1 replica calls. It takes wakes in order of transaction.
-- From V2.4__lines_and_wakes.sql.
CREATE OR REPLACE FUNCTION rowcall.unblock(
    lock_key bigint, defaults jsonb, INOUT next_xid xid8, INOUT open_xids xid8[],
    OUT readied json, OUT stalled bigint[], OUT is_full boolean, OUT again boolean, OUT moved boolean
) LANGUAGE plpgsql AS $$
DECLARE
    wakes rowcall.wake[];
BEGIN
    PERFORM pg_advisory_xact_lock(lock_key);
    -- It has no chore for idle rows, and its retention would keep the jobs that they name.
    DELETE FROM rowcall.turn WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM rowcall.turn WHERE idle_since < statement_timestamp() - interval '1 minute' ORDER BY idle_since LIMIT 500));
    SELECT * INTO next_xid, open_xids, wakes, is_full FROM rowcall.take_wakes(next_xid, open_xids);
    SELECT * INTO readied, stalled, again, moved FROM rowcall.handle_wakes(wakes, false, defaults);
END
$$;

-- One step of unblocking, in which queues take turns. Call it at READ COMMITTED, in a transaction of its own, with the
-- place that the last call returned, or null. The other results are those of "handle_wakes".
-- From V2.5__queues_take_turns.sql.
CREATE FUNCTION rowcall.unblock_queues(
    lock_key bigint, defaults jsonb, begins_sweep boolean, INOUT place rowcall.wake_cursor,
    OUT readied json, OUT stalled bigint[], OUT again boolean, OUT moved boolean
) LANGUAGE plpgsql AS $$
DECLARE
    taken record;
BEGIN
    PERFORM pg_advisory_xact_lock(lock_key);
    IF begins_sweep THEN
        place.sweep_page := 0;
    END IF;
    place := rowcall.find_wakes(place);
    SELECT * INTO taken FROM rowcall.take_queues_wakes(place.backlog);
    place.backlog := taken.backlog;
    IF taken.wakes <> '{}' AND coalesce(place.asked_at < statement_timestamp() - interval '2 seconds', true) THEN
        place.asked_at := statement_timestamp();
        place.is_held_back := EXISTS (SELECT FROM rowcall.cleanup_holder WHERE age(held) > 1000);
    END IF;
    SELECT * INTO readied, stalled, again, moved FROM rowcall.handle_wakes(taken.wakes, place.is_held_back, defaults);
END
$$;

-- What a process remembers between its calls of "unblock_queues", so that it never walks the wakes that have been taken.
-- From V2.5__queues_take_turns.sql.
CREATE TYPE rowcall.wake_cursor AS (
    -- Every wake that this snapshot sees is in the backlog, or will be found by the sweep.
    seen pg_snapshot,
    -- In the order in which the queues get their turns.
    backlog rowcall.wake_range[],
    -- While the table is being swept, the page at which that goes on.
    sweep_page bigint,
    -- Whether an old snapshot keeps dead rows alive, and when that was last asked.
    is_held_back boolean,
    asked_at timestamptz
);

-- Only a change of the setting can free a group. The unblocker frees them, a batch at a time.
-- From V2.4__lines_and_wakes.sql.
CREATE OR REPLACE FUNCTION rowcall.wake_held_lines() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF new.settings ->> 'onGroupFailure' IS DISTINCT FROM old.settings ->> 'onGroupFailure' THEN
        INSERT INTO rowcall.wake (queue) VALUES (new.name) ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END
$$;

-- From V1.2__unblocking.sql.
CREATE TRIGGER wake_held_lines AFTER INSERT OR UPDATE ON rowcall.queue
FOR EACH ROW WHEN (new.settings ->> 'onGroupFailure' IS DISTINCT FROM 'hold') EXECUTE FUNCTION rowcall.wake_held_lines();

-- The wakes of one queue that are known and not yet taken: those after a key, up to a transaction.
-- From V2.5__queues_take_turns.sql.
CREATE TYPE rowcall.wake_range AS (queue text COLLATE "C", xid xid8, line text COLLATE "C", job_id bigint, last_xid xid8);

-- Appends an attempt's error, if it has one that is not there already, and keeps the latest hundred. The time is in UTC,
-- for the session's zone is the default zone of whichever JVM opened it.
-- From V2__declarations_and_progress.sql.
CREATE OR REPLACE FUNCTION rowcall.with_error(errors jsonb, attempt integer, error jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN error IS NULL OR errors -> -1 @> (error || jsonb_build_object('attempt', attempt)) THEN errors
        ELSE CASE WHEN jsonb_array_length(errors) >= 100 THEN errors - 0 ELSE coalesce(errors, '[]') END
            || (error || jsonb_build_object(
                'attempt', attempt, 'at', to_char(statement_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')))
    END
$$;
