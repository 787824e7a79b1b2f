-- The recent claims of queues that have a rate. With a running total, any window's count is two probes.
CREATE TABLE ${schema}.recent_claim (
    at timestamptz NOT NULL,
    total bigint NOT NULL,
    jobs integer NOT NULL,
    queue text COLLATE "C" NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
CREATE INDEX recent_claim_age ON ${schema}.recent_claim (queue, at);

-- Tenants' ready jobs, by turn. Those that are not known to be due have the turn '', so that a search for the next
-- tenant passes none that has nothing to run. "NOT IN" keeps the planner from using job_ready for these searches.
CREATE VIEW ${schema}.tenant_job AS
SELECT ctid AS address, *, CASE WHEN run_at <= coalesce(seen_due_at, created_at) THEN tenant ELSE '' END AS turn
FROM ${schema}.job WHERE tenant IS NOT NULL AND state NOT IN ('blocked', 'running');
CREATE INDEX job_tenant ON ${schema}.job
    (queue, lane, (CASE WHEN run_at <= coalesce(seen_due_at, created_at) THEN tenant ELSE '' END), run_at, id)
WHERE tenant IS NOT NULL AND state NOT IN ('blocked', 'running');

-- Up to so many tenants that have a job to claim, in the order of their turns after the one that was served last.
-- Jobs with no tenant have the turn '', at the point where the round starts again.
CREATE FUNCTION ${schema}.next_tenants(
    queue_name text, tenant_lane integer, served text, wanted integer, due_from timestamptz, born_after timestamptz, losses_below integer
) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    tenants text[] := '{}';
    reached text COLLATE "C" := served;
    wrapped boolean := false;
BEGIN
    WHILE cardinality(tenants) - wrapped::integer < wanted LOOP
        SELECT turn INTO reached FROM ${schema}.tenant_job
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

-- Locks the jobs that are next by priority and then by turn, and returns their ids in that order.
--   served: for each priority from 0, the tenant that was served last
--   due_from: for each lane from 0, a time before which no ready job is due
CREATE FUNCTION ${schema}.take_turns(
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
            SELECT FROM ${schema}.job
            WHERE queue = queue_name AND state = 'ready' AND lane = place - 1 AND run_at BETWEEN since AND statement_timestamp()
            LIMIT 1) due
        ORDER BY 1 DESC
    LOOP
        UPDATE ${schema}.job SET seen_due_at = statement_timestamp() WHERE ctid = ANY (ARRAY(
            SELECT address FROM ${schema}.tenant_job
            WHERE queue = queue_name AND lane = level + 10 AND turn = '' AND run_at BETWEEN due_from[level + 11] AND statement_timestamp()
            ORDER BY run_at, id LIMIT greatest(wanted, 1000) FOR UPDATE SKIP LOCKED));

        tenants := ${schema}.next_tenants(queue_name, level + 10, served[level + 1], wanted, due_from[level + 11], born_after, losses_below);
        share := (wanted - 1) / cardinality(tenants) + 1;
        LOOP
            SELECT coalesce(array_agg(id ORDER BY round, place), '{}'), coalesce(max(round), 0) INTO picked, deepest
            FROM unnest(tenants) WITH ORDINALITY AS next (name, place)
            CROSS JOIN LATERAL (
                SELECT id, row_number() OVER (ORDER BY run_at, id) AS round FROM (
                    SELECT * FROM (
                        SELECT id, run_at FROM ${schema}.tenant_job
                        WHERE name <> '' AND queue = queue_name AND lane = level + 10 AND turn = name AND run_at >= due_from[level + 11]
                            AND coalesce(retried_at, created_at) > born_after AND losses < losses_below
                        ORDER BY run_at, id LIMIT share FOR UPDATE SKIP LOCKED) of_tenant
                    UNION ALL
                    SELECT * FROM (
                        SELECT id, run_at FROM ${schema}.job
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
