-- Inserts a job whose values have been checked. Returns its id, or that of the job that has its unique key.
CREATE FUNCTION ${schema}.add_job(
    new_id bigint, queue_name text, body json, due timestamptz, priority integer, new_headers jsonb,
    line_name text, key_name text, key_window interval, window_only boolean, tenant_name text, parents bigint[],
    finished_parents bigint[], deadline timestamptz
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    all_parents bigint[] := parents || finished_parents;
    holder bigint;
BEGIN
    IF key_name IS NOT NULL AND line_name NOT LIKE 'd:%' THEN
        holder := ${schema}.take_key(queue_name, key_name, new_id, key_window, window_only);
        IF holder <> new_id THEN
            RETURN holder;
        END IF;
    END IF;
    INSERT INTO ${schema}.job (id, queue, payload, payload_bytes, run_at, lane, headers, line, key, tenant, watched, expire_at, state)
    VALUES (new_id, queue_name, body, octet_length(body::text), due, priority + 10 * (tenant_name IS NOT NULL)::integer,
        new_headers, line_name, key_name, tenant_name, all_parents <> '{}', deadline,
        CASE WHEN line_name = '' AND all_parents = '{}' THEN 'ready' ELSE 'blocked' END);
    IF line_name <> '' THEN
        INSERT INTO ${schema}.wake (queue, line, first_id) VALUES (queue_name, line_name, new_id)
        ON CONFLICT ON CONSTRAINT wake_pkey DO UPDATE SET first_id = new_id WHERE wake.first_id IS NULL OR wake.first_id > new_id;
    END IF;
    IF all_parents <> '{}' THEN
        INSERT INTO ${schema}.edge (parent, child, after_finished)
        SELECT unnest(parents), new_id, false UNION ALL SELECT unnest(finished_parents), new_id, true;
        INSERT INTO ${schema}.wake (queue, job_id) SELECT queue_name, unnest(all_parents) ON CONFLICT DO NOTHING;
    END IF;
    RETURN new_id;
END
$$;


-- The same, for a job without a deadline or afterFinished parents.
CREATE OR REPLACE FUNCTION ${schema}.add_job(
    new_id bigint, queue_name text, body json, due timestamptz, priority integer, new_headers jsonb,
    line_name text, key_name text, key_window interval, window_only boolean, tenant_name text, parents bigint[]
) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN ${schema}.add_job(
        new_id, queue_name, body, due, priority, new_headers, line_name, key_name, key_window, window_only, tenant_name, parents, '{}', NULL);
END
$$;

-- The indexes that the schema should have and has not. Building one reads its whole table, which a migration may do only if
-- the table is small. IndexBuilder builds the rest afterwards, without blocking writes.
CREATE VIEW ${schema}.missing_index AS
SELECT name, indexed, definition FROM (VALUES
    ('job_deadline', 'job', '(expire_at) WHERE expire_at IS NOT NULL'),
    ('edge_awaiting_end_by_parent', 'edge', '(parent) WHERE after_finished AND state NOT IN (''met'', ''failed'', ''cancelled'')'),
    ('failed_job_by_cause_key', 'finished_job', '(queue, ${schema}.cause_key(errors), id) WHERE cause IS NOT NULL'),
    -- No claim has this predicate, so the planner cannot use these two for one.
    ('job_of_tenant', 'job', '(tenant, id) WHERE tenant <> '''''),
    ('finished_job_of_tenant', 'finished_job', '(tenant, state, id) WHERE tenant <> ''''')
) wanted (name, indexed, definition)
WHERE NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('${schema}.' || name) AND indisvalid);

-- The recent claims of each tenant, on queues that have a tenant-rate. The running total works as in recent_claim.
CREATE TABLE ${schema}.recent_tenant_claim (
    at timestamptz,
    -- When the claim has left the rate's window, and the row can be deleted.
    until timestamptz NOT NULL,
    total bigint NOT NULL,
    jobs integer NOT NULL,
    queue text COLLATE "C",
    tenant text COLLATE "C",
    PRIMARY KEY (queue, tenant, at)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
CREATE INDEX recent_tenant_claim_age ON ${schema}.recent_tenant_claim (until, total);

-- PostgreSQL parses a table's checks anew for each statement, which was a third of an enqueue. The fault suite keeps both.
ALTER TABLE ${schema}.job ADD expire_at timestamptz, ADD receipt_started_at timestamptz, DROP CONSTRAINT claimed_exactly_while_running;
ALTER TABLE ${schema}.finished_job ADD expire_at timestamptz, DROP CONSTRAINT finished_state;

DO $$
DECLARE
    missing record;
BEGIN
    FOR missing IN SELECT * FROM ${schema}.missing_index WHERE pg_relation_size('${schema}.' || indexed) < 8 << 20 LOOP
        EXECUTE format('CREATE INDEX %I ON ${schema}.%I %s', missing.name, missing.indexed, missing.definition);
    END LOOP;
END
$$;

-- Tenants' ready jobs, by turn. Those that are not known to be due have the turn '', so that a search for the next
-- tenant passes none that has nothing to run. "NOT IN" keeps the planner from using job_ready for these searches.
CREATE OR REPLACE VIEW ${schema}.tenant_job AS
SELECT ctid AS address, id, run_at, created_at, retried_at, seen_due_at, started_at, first_leased_at, worker_id, lapses_at, claim,
    receipt, receipt_attempt, attempts, forgiven, losses, payload_bytes, lane, watched, follows, queue, line, key, tenant, state,
    worker, payload, headers, errors, CASE WHEN run_at <= coalesce(seen_due_at, created_at) THEN tenant ELSE '' END AS turn, expire_at
FROM ${schema}.job WHERE tenant IS NOT NULL AND state NOT IN ('blocked', 'running');

-- Cancels a live or failed job, and returns its queue. Null also when the job was retried while this ran.
CREATE OR REPLACE FUNCTION ${schema}.cancel(job_id bigint, error jsonb, defaults jsonb) RETURNS text
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    ended ${schema}.finished_job;
BEGIN
    WITH live AS (DELETE FROM ${schema}.job WHERE id = job_id RETURNING *)
    INSERT INTO ${schema}.finished_job (id, queue, state, priority, attempts, run_at, created_at, started_at, worker,
        watched, line, key, tenant, expire_at, payload, headers, errors)
    SELECT id, queue, 'cancelled', lane % 10, attempts, run_at, created_at, started_at, worker,
        watched, line, key, tenant, expire_at, payload, headers, ${schema}.with_error(errors, attempts, error)
    FROM live RETURNING * INTO ended;
    IF NOT FOUND THEN
        UPDATE ${schema}.finished_job SET state = 'cancelled', cause = NULL, finished_at = statement_timestamp()
        WHERE id = job_id AND state NOT IN ('succeeded', 'cancelled') RETURNING * INTO ended;
    END IF;
    IF FOUND THEN
        PERFORM ${schema}.announce(job_id, ended.queue, 'cancelled', ended.attempts, ended.payload, NULL, ended.errors);
        IF error ->> 'type' = 'expired' THEN
            PERFORM ${schema}.enqueue_failure_hook(job_id, ended.queue, ${schema}.with_error(NULL, ended.attempts, error) -> 0);
        END IF;
        DELETE FROM ${schema}.finished_job WHERE id = job_id AND ${schema}.setting(ended.queue, 'keepSucceeded', defaults)::interval = '0';
    END IF;
    RETURN ended.queue;
END
$$;

-- Makes a failed or cancelled job live again, and returns its queue. Null if its deadline has passed, another job has its
-- unique key, or a parent that it still needs is cancelled or purged.
CREATE OR REPLACE FUNCTION ${schema}.retry(retried bigint, in_bulk boolean) RETURNS text
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    patience text := current_setting('lock_timeout');
    holder bigint;
    ended record;
BEGIN
    SELECT queue, line, key INTO ended FROM ${schema}.finished_job
    WHERE id = retried AND state <> 'succeeded' AND (expire_at <= statement_timestamp()) IS NOT TRUE FOR UPDATE;
    IF NOT FOUND OR EXISTS (
        SELECT FROM ${schema}.edge WHERE child = retried AND state IN ('cut', 'open') AND NOT after_finished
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
        expire_at, payload, payload_bytes, headers, errors, state)
    SELECT id, queue, priority + 10 * (tenant IS NOT NULL)::integer, attempts, attempts, statement_timestamp(),
        CASE WHEN EXISTS (SELECT FROM ${schema}.step WHERE job_id = retried) THEN 'infinity' ELSE statement_timestamp() END,
        created_at, true, line, key, tenant, expire_at, payload, octet_length(payload::text), headers, errors,
        CASE WHEN line <> '' OR EXISTS (SELECT FROM ${schema}.edge WHERE child = retried AND state <> 'met') THEN 'blocked' ELSE 'ready' END
    FROM revived;
    RETURN ended.queue;
END
$$;
