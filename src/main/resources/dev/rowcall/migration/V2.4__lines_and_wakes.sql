-- A line is a group or a debounce key. Under an old snapshot, every job that a line has finished leaves dead entries in
-- turn and in job_blocked. The columns and indexes below let a search begin past them.

-- A call of "unblock" holds wake while it waits for turn, and so would deadlock with this transaction. The key of its lock
-- is that of Unblocker.lockKey: Java's hash codes of the schema's prefix and of "the unblocking".
DO $$
DECLARE
    hash bigint := 0;
    letter text;
BEGIN
    FOREACH letter IN ARRAY string_to_array('"${channel}".', NULL) LOOP
        hash := (31 * hash + ascii(letter)) % 4294967296;
    END LOOP;
    PERFORM pg_advisory_xact_lock(hash << 32 | 381839581);
END
$$;

-- A line still has one row. With the job in the key, a backward scan meets that row before its dead versions.
CREATE UNIQUE INDEX turn_key ON ${schema}.turn (queue, line, job_id);

-- PostgreSQL would announce in the application's log that it renames the index.
SET LOCAL client_min_messages = warning;
ALTER TABLE ${schema}.turn
    DROP CONSTRAINT turn_pkey,
    ADD CONSTRAINT turn_pkey PRIMARY KEY USING INDEX turn_key,
    -- Set while no job has the turn. The row stays for a while if cleanup is held back, because a search for a row that
    -- is not there walks all its dead versions.
    ADD idle_since timestamptz,
    -- No blocked job of the line has a lower id, except those that a wake still tells of.
    ADD waiting_from bigint NOT NULL DEFAULT 0,
    -- The transactions that may have left such a wake: all from this id on, and these older ones.
    ADD unseen_from bigint NOT NULL DEFAULT 0,
    ADD unseen_older bigint[] NOT NULL DEFAULT '{}';

CREATE INDEX turn_idle ON ${schema}.turn (idle_since, job_id) WHERE idle_since IS NOT NULL;

-- With the queue next to the transaction, one probe skips all of a burst. A wake with neither a line nor a job asks for
-- a look at the queue's held groups.
ALTER TABLE ${schema}.wake
    DROP CONSTRAINT wake_pkey,
    ADD PRIMARY KEY (xid, queue, line, job_id),
    -- The lowest id that the transaction has added to the line, or null for none. The default is the safe guess.
    ADD first_id bigint DEFAULT 0;

-- On expressions, so that the planner cannot prefer the primary key and read every wake.
CREATE INDEX wake_arrival ON ${schema}.wake ((queue || ' ' || line), (xid::text::bigint)) WHERE line <> '' AND first_id IS NOT NULL;

-- The rows of turn, each with the id from which to search its line. Read one with "ORDER BY job_id DESC LIMIT 1".
CREATE VIEW ${schema}.line_state AS
SELECT ctid AS address, queue, line, job_id, held, idle_since, waiting_from, least(
    waiting_from,
    -- A job whose transaction committed late may have a lower id than the jobs that have run.
    (SELECT min(first_id) FROM ${schema}.wake
        WHERE wake.queue || ' ' || wake.line = turn.queue || ' ' || turn.line AND wake.line <> '' AND first_id IS NOT NULL
            AND xid::text::bigint >= unseen_from),
    CASE WHEN unseen_older <> '{}' THEN (
        SELECT min(first_id) FROM ${schema}.wake
        WHERE wake.queue || ' ' || wake.line = turn.queue || ' ' || turn.line AND wake.line <> '' AND first_id IS NOT NULL
            AND xid::text::bigint = ANY (unseen_older)) END) AS search_from
FROM ${schema}.turn;

-- No blocked job of the line has a lower id than this.
CREATE FUNCTION ${schema}.line_start(queue_name text, line_name text) RETURNS bigint STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT search_from FROM ${schema}.line_state WHERE queue = queue_name AND line = line_name ORDER BY job_id DESC LIMIT 1), 0);
END
$$;

-- Only a change of the setting can free a group. The unblocker frees them, a batch at a time.
CREATE OR REPLACE FUNCTION ${schema}.wake_held_lines() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF new.settings ->> 'onGroupFailure' IS DISTINCT FROM old.settings ->> 'onGroupFailure' THEN
        INSERT INTO ${schema}.wake (queue) VALUES (new.name) ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END
$$;

-- On a full disk, a deletion cannot write its rows in wake and gone. It sets this sequence, which needs no space, to an id
-- above all that it may have deleted. Those rows are made up for when there is space again.
CREATE SEQUENCE ${schema}.unrecorded_deletion MINVALUE 0;
GRANT SELECT, UPDATE ON SEQUENCE ${schema}.unrecorded_deletion TO PUBLIC;

-- The value of that sequence that has been made up for, and the transaction that ended the repair.
CREATE TABLE ${schema}.repaired_deletion (up_to bigint PRIMARY KEY, ended_by xid8 NOT NULL DEFAULT pg_current_xact_id());

-- Lets the rest of the transaction delete jobs without writing a row. Who holds the lock sees all such deletions.
CREATE FUNCTION ${schema}.begin_unrecorded_deletion(lock_key bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(lock_key);
    PERFORM setval('${schema}.unrecorded_deletion', nextval('${schema}.job_id_seq')), set_config('rowcall.unrecorded', 'on', true);
END
$$;

CREATE OR REPLACE FUNCTION ${schema}.leave_wakes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('rowcall.unrecorded', true) = 'on' THEN
        RETURN NULL;
    END IF;
    IF old.line <> '' AND TG_TABLE_NAME = 'job' THEN
        INSERT INTO ${schema}.wake (queue, line, first_id) VALUES (old.queue, old.line, NULL) ON CONFLICT DO NOTHING;
    ELSIF old.line <> '' THEN
        -- A job that is retried comes back to its line with its old id.
        INSERT INTO ${schema}.wake (queue, line, first_id) VALUES (old.queue, old.line, (SELECT id FROM ${schema}.job WHERE id = old.id))
        ON CONFLICT ON CONSTRAINT wake_pkey DO UPDATE SET first_id = least(wake.first_id, excluded.first_id)
        WHERE excluded.first_id < wake.first_id OR (wake.first_id IS NULL AND excluded.first_id IS NOT NULL);
    END IF;
    IF old.watched OR TG_TABLE_NAME = 'finished_job' THEN
        INSERT INTO ${schema}.wake (queue, job_id) VALUES (old.queue, old.id) ON CONFLICT DO NOTHING;
    END IF;
    IF old.state IN ('failed', 'cancelled') THEN
        INSERT INTO ${schema}.gone (job_id, failed) SELECT old.id, old.state = 'failed'
        WHERE NOT EXISTS (SELECT FROM ${schema}.any_job WHERE id = old.id);
    END IF;
    RETURN NULL;
END
$$;

-- The searches of a line below give a range where they mean "=". Otherwise the planner may take "ORDER BY id" from
-- the primary key, and read all jobs to find the line's.

-- Cancels jobs of a debounce key that have not started, but for the newest. Returns the last that it cancelled, 0 if
-- all are locked, and null if there are none.
CREATE OR REPLACE FUNCTION ${schema}.supersede(queue_name text, line_name text, defaults jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    start bigint := ${schema}.line_start(queue_name, line_name);
    unstarted_holder bigint := (
        SELECT id FROM ${schema}.job WHERE attempts = 0 AND NOT ${schema}.has_steps(retried_at) AND id = (
            SELECT job_id FROM ${schema}.turn WHERE queue = queue_name AND line = line_name ORDER BY job_id DESC LIMIT 1));
    newest bigint := greatest(unstarted_holder, (
        SELECT id FROM ${schema}.job
        WHERE queue = queue_name AND state = 'blocked' AND line BETWEEN line_name AND line_name AND (line, id) >= (line_name, start)
        ORDER BY line DESC, id DESC LIMIT 1));
    older bigint;
    cancelled bigint := 0;
BEGIN
    FOR older IN
        SELECT unstarted_holder WHERE unstarted_holder < newest
        UNION
        (SELECT id FROM ${schema}.job
        WHERE queue = queue_name AND state = 'blocked' AND (line, id) >= (line_name, start) AND line <= line_name
            AND id + 0 < newest AND attempts = 0 AND NOT ${schema}.has_steps(retried_at)
        ORDER BY line, id LIMIT 200)
    LOOP
        EXIT WHEN ${schema}.out_of_time();
        PERFORM FROM ${schema}.job WHERE id = older AND attempts = 0 AND NOT ${schema}.has_steps(retried_at) FOR UPDATE SKIP LOCKED;
        IF FOUND THEN
            PERFORM ${schema}.cancel(
                older, jsonb_build_object('type', 'superseded', 'message', format('Job %s has the same debounce key', newest)), defaults);
            cancelled := older;
        END IF;
    END LOOP;
    RETURN CASE WHEN FOUND THEN cancelled END;
END
$$;

-- Only "unblock" calls it. A call that has waited for this migration then fails once, where it would misread idle rows.
DROP FUNCTION ${schema}.pass_turns;

-- Gives each line's turn to its first job if the last holder is done with it. Returns the jobs that it has made ready.
CREATE FUNCTION ${schema}.pass_turns(lines ${schema}.wake[], keeps_idle_lines boolean, defaults jsonb) RETURNS SETOF bigint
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
        FROM (SELECT queue, line, ${schema}.out_of_time() AS late FROM unnest(lines)) woken
        LEFT JOIN LATERAL (
            SELECT address, job_id, held, idle_since, waiting_from, search_from, state, CASE state
                WHEN 'failed' THEN line LIKE 'g:%' AND ${schema}.setting(queue, 'onGroupFailure', defaults) = 'hold'
                ELSE state NOT IN ('succeeded', 'cancelled')
            END AS stays
            FROM (
                SELECT * FROM ${schema}.line_state WHERE NOT late AND queue = woken.queue AND line = woken.line
                ORDER BY job_id DESC LIMIT 1) latest
            LEFT JOIN LATERAL (SELECT state FROM ${schema}.any_job WHERE id = job_id AND idle_since IS NULL LIMIT 1) job ON true
        ) holder ON true
        LEFT JOIN LATERAL (
            SELECT id, follows FROM ${schema}.job
            WHERE NOT late AND stays IS NOT TRUE AND queue = woken.queue AND (state = 'blocked' OR follows)
                AND (line, id) >= (woken.line, coalesce(search_from, 0)) AND line <= woken.line
            ORDER BY line, id LIMIT 1
        ) first ON true
    ), readied AS MATERIALIZED (
        SELECT id FROM ${schema}.make_ready(ARRAY(SELECT next FROM looked WHERE next IS NOT NULL AND NOT next_runs)) AS id
    ), decided AS MATERIALIZED (
        SELECT *, CASE WHEN stays THEN job_id WHEN next_runs OR next IN (SELECT id FROM readied) THEN next END AS owner,
            coalesce(stays AND state = 'failed', false) AS holds
        FROM looked WHERE NOT late
    ), begun AS (
        INSERT INTO ${schema}.turn (queue, line, job_id, waiting_from, unseen_from, unseen_older)
        SELECT queue, line, owner, first_id, recent, older FROM decided WHERE address IS NULL AND owner IS NOT NULL
    ), changed AS (
        UPDATE ${schema}.turn SET job_id = coalesce(owner, turn.job_id), held = holds,
            idle_since = CASE WHEN owner IS NULL THEN statement_timestamp() END,
            waiting_from = coalesce(first_id, search_from), unseen_from = recent, unseen_older = older
        FROM decided WHERE turn.ctid = address AND CASE
            WHEN owner IS NULL THEN keeps_idle_lines AND decided.idle_since IS NULL
            ELSE (owner, holds) <> (decided.job_id, decided.held) OR decided.idle_since IS NOT NULL END
    ), ended AS (
        DELETE FROM ${schema}.turn WHERE ctid = ANY (ARRAY(
            SELECT address FROM decided WHERE owner IS NULL AND address IS NOT NULL AND NOT keeps_idle_lines))
    ), put_off AS (
        INSERT INTO ${schema}.wake (queue, line, first_id) SELECT queue, line, NULL FROM looked WHERE late ON CONFLICT DO NOTHING
    )
    SELECT id FROM readied;
END
$$;

-- Acts on the wakes that name a job: marks a parent as watched, or tells its children of its end. A job that is not
-- kept has one of three fates: forgotten if it succeeded, dropped if it failed, and otherwise purged.
--   children: blocked jobs that may be free now
--   touched: ready jobs that their pollers have not heard of
--   stalled: parents that cannot be marked as watched yet
--   told_any: whether any child was told
CREATE FUNCTION ${schema}.handle_job_wakes(
    wakes ${schema}.wake[], defaults jsonb, OUT children bigint[], OUT touched bigint[], OUT stalled bigint[], OUT told_any boolean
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
    INSERT INTO ${schema}.gone (job_id)
    SELECT named.job_id FROM ${schema}.unrecorded_deletion CROSS JOIN LATERAL (
        SELECT job_id, xid FROM unnest(wakes) WHERE job_id BETWEEN 1 AND last_value - 1) named
    WHERE NOT EXISTS (SELECT FROM ${schema}.repaired_deletion WHERE up_to >= last_value AND ended_by < named.xid)
        AND (SELECT true FROM ${schema}.any_job WHERE id = named.job_id LIMIT 1) IS NULL
        AND (SELECT true FROM ${schema}.parent_without_result kept WHERE kept.job_id = named.job_id) IS NULL
    ON CONFLICT DO NOTHING;
    locked := ARRAY(SELECT ${schema}.handle_step_wakes(wakes));
    FOR woken IN
        SELECT *, count(is_awaited) OVER (ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS parents_left FROM (
            SELECT job_id, queue, job.watched,
                coalesce(job.state, (
                    SELECT CASE WHEN failed THEN 'dropped' ELSE 'purged' END FROM ${schema}.gone WHERE gone.job_id = named.job_id
                ), 'forgotten') AS fate,
                (SELECT true FROM ${schema}.edge WHERE parent = job_id AND state = 'open' LIMIT 1) AS is_awaited
            FROM (SELECT job_id, max(queue) AS queue FROM unnest(wakes) WHERE job_id <> 0 GROUP BY job_id) named
            LEFT JOIN LATERAL (SELECT state, watched FROM ${schema}.any_job WHERE id = job_id LIMIT 1) job ON true
            OFFSET 0) looked
    LOOP
        IF ${schema}.out_of_time() THEN
            INSERT INTO ${schema}.wake (queue, job_id) VALUES (woken.queue, woken.job_id) ON CONFLICT DO NOTHING;
            CONTINUE;
        ELSIF woken.fate IN ('dropped', 'purged', 'forgotten') THEN
            DELETE FROM ${schema}.edge WHERE child = woken.job_id;
        ELSIF woken.fate = 'blocked' THEN
            WITH reopened AS (UPDATE ${schema}.edge SET state = 'open' WHERE child = woken.job_id AND state = 'cut' RETURNING parent)
            INSERT INTO ${schema}.wake (queue, job_id) SELECT woken.queue, parent FROM reopened ON CONFLICT DO NOTHING;
            children := children || woken.job_id;
        ELSIF woken.fate IN ('scheduled', 'ready') AND woken.job_id <> ALL (locked) THEN
            touched := touched || woken.job_id;
        END IF;

        CONTINUE WHEN woken.is_awaited IS NULL;
        IF woken.fate NOT IN ('blocked', 'scheduled', 'ready', 'running') THEN
            -- Each parent gets a share, or one with a million children would keep the others' waiting.
            share := budget / woken.parents_left;
            IF woken.fate IN ('succeeded', 'forgotten') THEN
                told := ${schema}.tell_children(woken.job_id, true, share, defaults);
            ELSE
                told := ARRAY(SELECT ${schema}.tell_of_end(
                    woken.job_id, CASE WHEN woken.fate IN ('failed', 'dropped') THEN 'failed' ELSE 'cancelled' END, share));
                -- The other children of a failed job wait for its retry.
                IF woken.fate <> 'failed' THEN
                    told := told || ${schema}.tell_children(woken.job_id, false, share - cardinality(told), defaults);
                END IF;
            END IF;
            children := children || told;
            budget := budget - cardinality(told);
            INSERT INTO ${schema}.wake (queue, job_id)
            SELECT woken.queue, woken.job_id WHERE CASE woken.fate
                WHEN 'failed' THEN EXISTS (SELECT FROM ${schema}.edge_awaiting_end WHERE parent = woken.job_id)
                ELSE EXISTS (SELECT FROM ${schema}.edge WHERE parent = woken.job_id AND state = 'open') END
            ON CONFLICT DO NOTHING;
        ELSIF NOT woken.watched THEN
            -- Never a running job: that would fail its handler's REPEATABLE READ transaction.
            IF woken.fate <> 'running' AND ${schema}.lock_waiting(woken.job_id) THEN
                UPDATE ${schema}.job SET watched = true WHERE id = woken.job_id;
            ELSE
                stalled := stalled || woken.job_id;
                touched := array_remove(touched, woken.job_id);
                INSERT INTO ${schema}.wake (queue, job_id) VALUES (woken.queue, woken.job_id) ON CONFLICT DO NOTHING;
            END IF;
        END IF;
    END LOOP;
    told_any := budget < 2000;
END
$$;

-- Turns the wakes that have been taken into ready jobs. The caller holds the unblocking lock.
--   readied: for each queue, the earliest of the ready jobs that are new, or that claims may have skipped
--   stalled: parents that cannot be marked as watched yet
--   again: whether it has left wakes of its own
--   moved: whether it got anything done
CREATE FUNCTION ${schema}.handle_wakes(
    wakes ${schema}.wake[], keeps_idle_lines boolean, defaults jsonb,
    OUT readied json, OUT stalled bigint[], OUT again boolean, OUT moved boolean
) LANGUAGE plpgsql AS $$
DECLARE
    children bigint[];
    touched bigint[];
    lineless bigint[] := '{}';
    lines ${schema}.wake[] := '{}';
    superseded bigint;
    woken record;
BEGIN
    -- A crash that undoes this brings its wakes back, and any claim's commit makes it durable first.
    SET LOCAL synchronous_commit = off;
    SELECT * INTO children, touched, stalled, moved FROM ${schema}.handle_job_wakes(wakes, defaults);

    FOR woken IN
        WITH freed AS MATERIALIZED (
            SELECT asked.queue, line
            FROM (SELECT DISTINCT queue FROM unnest(wakes) WHERE job_id = 0 AND line = '') asked
            CROSS JOIN LATERAL (
                SELECT line FROM ${schema}.turn
                WHERE turn.queue = asked.queue AND held AND ${schema}.setting(asked.queue, 'onGroupFailure', defaults) <> 'hold'
                LIMIT 500) held_line
        ), asked_again AS (
            INSERT INTO ${schema}.wake (queue) SELECT DISTINCT queue FROM freed ON CONFLICT DO NOTHING
        ), named AS MATERIALIZED (
            SELECT lineless_id, queue, line, min(first_id) AS first_id FROM (
                SELECT CASE WHEN line = '' THEN id END AS lineless_id, queue, line, id AS first_id FROM unnest(children) AS child
                CROSS JOIN LATERAL (SELECT id, queue, line, state FROM ${schema}.job WHERE id = child LIMIT 1) job WHERE state = 'blocked'
                UNION ALL
                SELECT NULL, queue, line, first_id FROM unnest(wakes) WHERE line <> ''
                UNION ALL
                SELECT NULL, queue, line, NULL FROM freed) all_named
            GROUP BY lineless_id, queue, line
        ), lowered AS (
            -- The wake that told of a job with a low id is gone now, so the line's row must.
            UPDATE ${schema}.turn SET waiting_from = first_id
            FROM named CROSS JOIN LATERAL (
                SELECT ctid AS address, waiting_from FROM ${schema}.turn
                WHERE first_id IS NOT NULL AND queue = named.queue AND line = named.line ORDER BY job_id DESC LIMIT 1) latest
            WHERE turn.ctid = address AND first_id < latest.waiting_from
        )
        SELECT lineless_id, queue, line, EXISTS (SELECT FROM freed) AS frees FROM named ORDER BY lineless_id
    LOOP
        moved := moved OR woken.frees;
        superseded := CASE
            WHEN woken.line NOT LIKE 'd:%' THEN NULL
            WHEN ${schema}.out_of_time() THEN 0
            ELSE ${schema}.supersede(woken.queue, woken.line, defaults)
        END;
        IF superseded IS NOT NULL THEN
            INSERT INTO ${schema}.wake (queue, line, first_id) VALUES (woken.queue, woken.line, NULL) ON CONFLICT DO NOTHING;
            touched := touched || nullif(superseded, 0);
        ELSIF woken.line <> '' THEN
            lines := lines || (NULL, NULL, woken.queue, woken.line, NULL)::${schema}.wake;
        ELSE
            lineless := lineless || woken.lineless_id;
        END IF;
    END LOOP;
    touched := touched || ARRAY(SELECT ${schema}.make_ready(lineless))
        || ARRAY(SELECT ${schema}.pass_turns(lines, keeps_idle_lines, defaults));

    SELECT coalesce(json_agg(earliest), '[]') INTO readied FROM (
        SELECT queue, run_at <= statement_timestamp() AS due, ${schema}.micros(min(run_at)) AS "runAt"
        FROM unnest(touched) AS ready CROSS JOIN LATERAL (SELECT queue, run_at FROM ${schema}.job WHERE id = ready LIMIT 1) job
        GROUP BY 1, 2) earliest;
    again := EXISTS (SELECT FROM ${schema}.wake WHERE xid = pg_current_xact_id_if_assigned());
    moved := moved OR array_remove(touched, NULL) <> '{}' OR ${schema}.out_of_time();
END
$$;

-- What a version 1 replica calls. It takes wakes in order of transaction.
CREATE OR REPLACE FUNCTION ${schema}.unblock(
    lock_key bigint, defaults jsonb, INOUT next_xid xid8, INOUT open_xids xid8[],
    OUT readied json, OUT stalled bigint[], OUT is_full boolean, OUT again boolean, OUT moved boolean
) LANGUAGE plpgsql AS $$
DECLARE
    wakes ${schema}.wake[];
BEGIN
    PERFORM pg_advisory_xact_lock(lock_key);
    -- It has no chore for idle rows, and its retention would keep the jobs that they name.
    DELETE FROM ${schema}.turn WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM ${schema}.turn WHERE idle_since < statement_timestamp() - interval '1 minute' ORDER BY idle_since LIMIT 500));
    SELECT * INTO next_xid, open_xids, wakes, is_full FROM ${schema}.take_wakes(next_xid, open_xids);
    SELECT * INTO readied, stalled, again, moved FROM ${schema}.handle_wakes(wakes, false, defaults);
END
$$;
