-- A job that may not run yet is blocked. Whoever enqueues or ends a job touches no other job, and leaves a wake.
-- One transaction at a time, in "unblock", turns wakes into ready jobs. Only it writes turns and changes edges.

-- A line or a job to look at. With the transaction's id in the key, no writer can conflict with another.
CREATE TABLE ${schema}.wake (
    xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
    job_id bigint NOT NULL DEFAULT 0,
    queue text COLLATE "C" NOT NULL DEFAULT '',
    line text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (xid, job_id, queue, line)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);

-- The one job of each line that is not blocked, or that has failed and holds the line.
CREATE TABLE ${schema}.turn (
    job_id bigint NOT NULL,
    -- Whether that job has failed. Only the console asks.
    held boolean NOT NULL DEFAULT false,
    queue text COLLATE "C",
    line text COLLATE "C",
    PRIMARY KEY (queue, line)
) WITH (fillfactor = 70, vacuum_truncate = off);
CREATE INDEX turn_held ON ${schema}.turn (queue) WHERE held;

-- The child runs after the parent. An edge stays for as long as its child is kept.
CREATE TABLE ${schema}.edge (
    parent bigint CONSTRAINT no_cycles CHECK (parent < child),
    child bigint,
    -- Met once the parent has succeeded; cut while it is cancelled or purged.
    state text COLLATE "C" DEFAULT 'open' CONSTRAINT edge_state CHECK (state IN ('open', 'met', 'cut')),
    PRIMARY KEY (parent, state, child)
) WITH (vacuum_truncate = off);
CREATE INDEX edge_child ON ${schema}.edge (child, state, parent);

-- Jobs that left without having succeeded. A parent that is in no table at all has succeeded and was not kept.
CREATE TABLE ${schema}.gone (
    job_id bigint PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT statement_timestamp()
) WITH (vacuum_truncate = off);
CREATE INDEX gone_age ON ${schema}.gone (created_at, job_id);

-- In a trigger, so that no way of ending a job can strand the jobs behind it.
CREATE FUNCTION ${schema}.leave_wakes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF old.line <> '' THEN
        INSERT INTO ${schema}.wake (queue, line) VALUES (old.queue, old.line) ON CONFLICT DO NOTHING;
    END IF;
    IF old.watched OR TG_TABLE_NAME = 'finished_job' THEN
        INSERT INTO ${schema}.wake (job_id) VALUES (old.id) ON CONFLICT DO NOTHING;
    END IF;
    IF old.state IN ('failed', 'cancelled') THEN
        INSERT INTO ${schema}.gone (job_id) SELECT old.id WHERE NOT EXISTS (SELECT FROM ${schema}.any_job WHERE id = old.id);
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER leave_wakes AFTER DELETE ON ${schema}.job
FOR EACH ROW WHEN (old.watched OR old.line <> '') EXECUTE FUNCTION ${schema}.leave_wakes();
CREATE TRIGGER leave_wakes AFTER UPDATE OR DELETE ON ${schema}.finished_job
FOR EACH ROW WHEN (old.watched OR old.state <> 'succeeded') EXECUTE FUNCTION ${schema}.leave_wakes();

CREATE FUNCTION ${schema}.wake_held_lines() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ${schema}.wake (queue, line) SELECT queue, line FROM ${schema}.turn WHERE queue = new.name ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
CREATE TRIGGER wake_held_lines AFTER INSERT OR UPDATE ON ${schema}.queue
FOR EACH ROW WHEN (new.settings ->> 'onGroupFailure' IS DISTINCT FROM 'hold') EXECUTE FUNCTION ${schema}.wake_held_lines();

-- A call of "unblock" that met the statement timeout would take the same wakes again, for ever. So it stops early.
CREATE FUNCTION ${schema}.out_of_time() RETURNS boolean LANGUAGE sql AS $$
    SELECT clock_timestamp() > statement_timestamp() + interval '1 second'
$$;

-- Locks a job unless it is running, or another transaction has it, which may stay open for long.
CREATE FUNCTION ${schema}.lock_waiting(wanted bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM ${schema}.job WHERE id = wanted AND claim IS NULL FOR UPDATE SKIP LOCKED;
    RETURN FOUND;
END
$$;

-- Makes blocked jobs ready unless they wait for a parent, and returns those. They are due from now, and so behind the
-- jobs that were ready first.
CREATE FUNCTION ${schema}.make_ready(blocked bigint[]) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
BEGIN
    IF blocked = '{}' THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH free AS MATERIALIZED (
        SELECT id FROM unnest(blocked) AS id
        WHERE (SELECT true FROM ${schema}.edge WHERE child = id AND state IN ('cut', 'open') LIMIT 1) IS NULL
    ), readied AS (
        UPDATE ${schema}.job SET state = 'ready', run_at = greatest(run_at, statement_timestamp()), seen_due_at = statement_timestamp()
        WHERE ctid = ANY (ARRAY(
            SELECT locked.ctid FROM free
            CROSS JOIN LATERAL (SELECT ctid FROM ${schema}.job WHERE id = free.id AND claim IS NULL FOR UPDATE SKIP LOCKED) locked))
        RETURNING id
    ), skipped AS (
        INSERT INTO ${schema}.wake (job_id) SELECT id FROM free EXCEPT SELECT id FROM readied ON CONFLICT DO NOTHING
    )
    SELECT id FROM readied;
END
$$;

-- The searches of a line below say "BETWEEN" where they mean "=". Otherwise the planner may take "ORDER BY id" from
-- the primary key, and read all jobs to find the line's.

-- Cancels jobs of a debounce key that have not started, but for the newest. Returns the last that it cancelled, 0 if
-- all are locked, and null if there are none.
CREATE FUNCTION ${schema}.supersede(queue_name text, line_name text, defaults jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    unstarted_holder bigint := (
        SELECT job_id FROM ${schema}.turn
        WHERE queue = queue_name AND line = line_name AND (SELECT attempts FROM ${schema}.job WHERE id = job_id) = 0);
    newest bigint := greatest(unstarted_holder, (
        SELECT id FROM ${schema}.job WHERE queue = queue_name AND state = 'blocked' AND line BETWEEN line_name AND line_name
        ORDER BY line DESC, id DESC LIMIT 1));
    older bigint;
    cancelled bigint := 0;
BEGIN
    FOR older IN
        SELECT unstarted_holder WHERE unstarted_holder < newest
        UNION
        (SELECT id FROM ${schema}.job
        WHERE queue = queue_name AND state = 'blocked' AND line BETWEEN line_name AND line_name AND id + 0 < newest AND attempts = 0
        ORDER BY line, id LIMIT 200)
    LOOP
        EXIT WHEN ${schema}.out_of_time();
        PERFORM FROM ${schema}.job WHERE id = older AND attempts = 0 FOR UPDATE SKIP LOCKED;
        IF FOUND THEN
            PERFORM ${schema}.cancel(
                older, jsonb_build_object('type', 'superseded', 'message', format('Job %s has the same debounce key', newest)), defaults);
            cancelled := older;
        END IF;
    END LOOP;
    RETURN CASE WHEN FOUND THEN cancelled END;
END
$$;

-- Gives each line's turn to its first job if the last holder is done with it. Returns the jobs that it has made ready.
CREATE FUNCTION ${schema}.pass_turns(lines ${schema}.wake[], defaults jsonb) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
BEGIN
    IF lines = '{}' THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH looked AS MATERIALIZED (
        SELECT woken.*, holder.*, coalesce(first.follows, false) AS next_runs,
            -- A holder that is blocked was retried, or handed back by a consumer, and keeps its place.
            CASE WHEN holder.state = 'blocked' THEN holder.job_id ELSE first.id END AS next
        FROM (SELECT queue, line, ${schema}.out_of_time() AS late FROM unnest(lines)) woken
        LEFT JOIN LATERAL (
            SELECT turn.ctid AS address, job_id, held, state, CASE state
                WHEN 'failed' THEN line LIKE 'g:%' AND ${schema}.setting(queue, 'onGroupFailure', defaults) = 'hold'
                ELSE state NOT IN ('succeeded', 'cancelled')
            END AS stays
            FROM ${schema}.turn LEFT JOIN LATERAL (SELECT state FROM ${schema}.any_job WHERE id = job_id LIMIT 1) job ON true
            WHERE NOT late AND queue = woken.queue AND line = woken.line LIMIT 1
        ) holder ON true
        LEFT JOIN LATERAL (
            SELECT id, follows FROM ${schema}.job
            WHERE NOT late AND stays IS NOT TRUE
                AND queue = woken.queue AND (state = 'blocked' OR follows) AND line BETWEEN woken.line AND woken.line
            ORDER BY line, id LIMIT 1
        ) first ON true
    ), readied AS MATERIALIZED (
        SELECT id FROM ${schema}.make_ready(ARRAY(SELECT next FROM looked WHERE next IS NOT NULL AND NOT next_runs)) AS id
    ), decided AS MATERIALIZED (
        SELECT *, CASE WHEN stays THEN job_id WHEN next_runs OR next IN (SELECT id FROM readied) THEN next END AS owner,
            coalesce(stays AND state = 'failed', false) AS holds
        FROM looked WHERE NOT late
    ), given AS (
        INSERT INTO ${schema}.turn (queue, line, job_id, held)
        SELECT queue, line, owner, holds FROM decided WHERE owner IS NOT NULL AND (owner, holds) IS DISTINCT FROM (job_id, held)
        ON CONFLICT (queue, line) DO UPDATE SET job_id = excluded.job_id, held = excluded.held
    ), ended AS (
        DELETE FROM ${schema}.turn WHERE ctid = ANY (ARRAY(SELECT address FROM decided WHERE owner IS NULL AND address IS NOT NULL))
    ), put_off AS (
        INSERT INTO ${schema}.wake (queue, line) SELECT queue, line FROM looked WHERE late ON CONFLICT DO NOTHING
    )
    SELECT id FROM readied;
END
$$;

-- Lets up to so many of a parent's waiting children know its fate, and returns them.
CREATE FUNCTION ${schema}.tell_children(parent_id bigint, succeeded boolean, most integer, defaults jsonb)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    told bigint[] := '{}';
    doomed bigint;
BEGIN
    IF succeeded THEN
        WITH met AS (
            UPDATE ${schema}.edge SET state = 'met'
            WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${schema}.edge WHERE parent = parent_id AND state = 'open' LIMIT most))
            RETURNING child
        )
        SELECT coalesce(array_agg(child), '{}') INTO told FROM met;
        RETURN told;
    END IF;

    FOR doomed IN SELECT child FROM ${schema}.edge WHERE parent = parent_id AND state = 'open' LIMIT most LOOP
        EXIT WHEN ${schema}.out_of_time();
        IF ${schema}.lock_waiting(doomed) THEN
            PERFORM ${schema}.cancel(doomed, jsonb_build_object(
                'type', 'parent cancelled', 'message', format('Job %s, which it ran after, was cancelled or purged', parent_id)), defaults);
        ELSE
            CONTINUE WHEN EXISTS (SELECT FROM ${schema}.job WHERE id = doomed);
        END IF;
        -- If the child is retried, its own wake reopens the edge.
        UPDATE ${schema}.edge SET state = 'cut' WHERE parent = parent_id AND state = 'open' AND child = doomed;
        told := told || doomed;
    END LOOP;
    RETURN told;
END
$$;

-- Takes a batch of wakes. Under an old snapshot, a search from the top would walk all that were ever taken, so the
-- caller keeps a cursor: each wake that is left has a transaction id from next_xid on, or one among open_xids.
CREATE FUNCTION ${schema}.take_wakes(INOUT next_xid xid8, INOUT open_xids xid8[], OUT wakes ${schema}.wake[], OUT is_full boolean)
LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT integer := 500;
    seen pg_snapshot := pg_current_snapshot();
    late ${schema}.wake[] := '{}';
BEGIN
    IF open_xids <> '{}' THEN
        WITH taken AS (
            DELETE FROM ${schema}.wake WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${schema}.wake WHERE xid = ANY (open_xids) LIMIT batch))
            RETURNING wake
        )
        SELECT coalesce(array_agg(wake), '{}') INTO late FROM taken;
    END IF;
    WITH taken AS (
        DELETE FROM ${schema}.wake WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${schema}.wake WHERE xid >= next_xid ORDER BY xid LIMIT batch))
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

-- Call it at READ COMMITTED, in a transaction of its own.
--   readied: for each queue, the earliest of the ready jobs that are new, or that claims may have skipped
--   stalled: parents that cannot be marked as watched yet
--   again: whether it has left wakes of its own; moved: whether it got anything done
CREATE FUNCTION ${schema}.unblock(
    lock_key bigint, defaults jsonb, INOUT next_xid xid8, INOUT open_xids xid8[],
    OUT readied json, OUT stalled bigint[], OUT is_full boolean, OUT again boolean, OUT moved boolean
) LANGUAGE plpgsql AS $$
DECLARE
    wakes ${schema}.wake[];
    budget integer := 2000;
    children bigint[] := '{}';
    touched bigint[] := '{}';
    lineless bigint[] := '{}';
    lines ${schema}.wake[] := '{}';
    told bigint[];
    superseded bigint;
    woken record;
BEGIN
    PERFORM pg_advisory_xact_lock(lock_key);
    -- A crash that undoes this brings its wakes back, and any claim's commit makes it durable first.
    SET LOCAL synchronous_commit = off;
    SELECT * INTO next_xid, open_xids, wakes, is_full FROM ${schema}.take_wakes(next_xid, open_xids);
    stalled := '{}';

    FOR woken IN
        SELECT job_id, job.watched,
            coalesce(job.state, (SELECT 'purged' FROM ${schema}.gone WHERE gone.job_id = named.job_id), 'forgotten') AS fate,
            (SELECT true FROM ${schema}.edge WHERE parent = job_id AND state = 'open' LIMIT 1) AS is_awaited
        FROM (SELECT DISTINCT job_id FROM unnest(wakes) WHERE job_id <> 0) named
        LEFT JOIN LATERAL (SELECT state, watched FROM ${schema}.any_job WHERE id = job_id LIMIT 1) job ON true
    LOOP
        IF ${schema}.out_of_time() THEN
            INSERT INTO ${schema}.wake (job_id) VALUES (woken.job_id) ON CONFLICT DO NOTHING;
            CONTINUE;
        ELSIF woken.fate IN ('purged', 'forgotten') THEN
            DELETE FROM ${schema}.edge WHERE child = woken.job_id;
        ELSIF woken.fate = 'blocked' THEN
            WITH reopened AS (UPDATE ${schema}.edge SET state = 'open' WHERE child = woken.job_id AND state = 'cut' RETURNING parent)
            INSERT INTO ${schema}.wake (job_id) SELECT parent FROM reopened ON CONFLICT DO NOTHING;
            children := children || woken.job_id;
        ELSIF woken.fate IN ('scheduled', 'ready') THEN
            touched := touched || woken.job_id;
        END IF;

        CONTINUE WHEN woken.is_awaited IS NULL OR woken.fate = 'failed';
        IF woken.fate IN ('succeeded', 'forgotten', 'cancelled', 'purged') THEN
            told := ${schema}.tell_children(woken.job_id, woken.fate IN ('succeeded', 'forgotten'), budget, defaults);
            children := children || told;
            budget := budget - cardinality(told);
            INSERT INTO ${schema}.wake (job_id)
            SELECT parent FROM ${schema}.edge WHERE parent = woken.job_id AND state = 'open' LIMIT 1 ON CONFLICT DO NOTHING;
        ELSIF NOT woken.watched THEN
            -- Never a running job: that would fail its handler's REPEATABLE READ transaction.
            IF woken.fate <> 'running' AND ${schema}.lock_waiting(woken.job_id) THEN
                UPDATE ${schema}.job SET watched = true WHERE id = woken.job_id;
            ELSE
                stalled := stalled || woken.job_id;
                touched := array_remove(touched, woken.job_id);
                INSERT INTO ${schema}.wake (job_id) VALUES (woken.job_id) ON CONFLICT DO NOTHING;
            END IF;
        END IF;
    END LOOP;

    FOR woken IN
        SELECT CASE WHEN line = '' THEN id END AS id, queue, line FROM unnest(children) AS child
        CROSS JOIN LATERAL (SELECT id, queue, line, state FROM ${schema}.job WHERE id = child LIMIT 1) job WHERE state = 'blocked'
        UNION
        SELECT NULL, queue, line FROM unnest(wakes) WHERE line <> ''
    LOOP
        superseded := CASE
            WHEN woken.line NOT LIKE 'd:%' THEN NULL
            WHEN ${schema}.out_of_time() THEN 0
            ELSE ${schema}.supersede(woken.queue, woken.line, defaults)
        END;
        IF superseded IS NOT NULL THEN
            INSERT INTO ${schema}.wake (queue, line) VALUES (woken.queue, woken.line) ON CONFLICT DO NOTHING;
            touched := touched || nullif(superseded, 0);
        ELSIF woken.line <> '' THEN
            lines := lines || (NULL, NULL, woken.queue, woken.line)::${schema}.wake;
        ELSE
            lineless := lineless || woken.id;
        END IF;
    END LOOP;
    touched := touched || ARRAY(SELECT ${schema}.make_ready(lineless)) || ARRAY(SELECT ${schema}.pass_turns(lines, defaults));

    SELECT coalesce(json_agg(earliest), '[]') INTO readied FROM (
        SELECT queue, run_at <= statement_timestamp() AS due, ${schema}.micros(min(run_at)) AS "runAt"
        FROM unnest(touched) AS ready CROSS JOIN LATERAL (SELECT queue, run_at FROM ${schema}.job WHERE id = ready LIMIT 1) job
        GROUP BY 1, 2) earliest;
    again := EXISTS (SELECT FROM ${schema}.wake WHERE xid = pg_current_xact_id_if_assigned());
    moved := budget < 2000 OR array_remove(touched, NULL) <> '{}' OR ${schema}.out_of_time();
END
$$;

-- A job with all that is shown of it.
CREATE VIEW ${schema}.job_detail AS
SELECT any_job.*, fraction, note,
    CASE WHEN watched THEN ARRAY(SELECT parent FROM ${schema}.edge WHERE child = id ORDER BY parent LIMIT 1000) END AS parents,
    CASE WHEN watched AND state = 'blocked' THEN ARRAY(
        SELECT parent FROM ${schema}.edge WHERE child = id AND edge.state IN ('cut', 'open') ORDER BY edge.state, parent LIMIT 100)
    END AS awaited,
    CASE WHEN line <> '' AND state = 'blocked' THEN nullif(coalesce(
        (SELECT turn.job_id FROM ${schema}.turn WHERE turn.queue = any_job.queue AND turn.line = any_job.line),
        (SELECT job.id FROM ${schema}.job
            WHERE job.queue = any_job.queue AND job.state = 'blocked' AND job.line BETWEEN any_job.line AND any_job.line
            ORDER BY job.line, job.id LIMIT 1)), id)
    END AS behind,
    CASE WHEN state = 'ready' THEN (SELECT paused FROM ${schema}.queue WHERE name = queue) END AS paused
FROM ${schema}.any_job
LEFT JOIN LATERAL (SELECT fraction, note FROM ${schema}.job_note WHERE job_id = id AND state <> 'succeeded' LIMIT 1) noted ON true;
