-- A job with all that is shown of it.
CREATE OR REPLACE VIEW ${schema}.job_detail AS
SELECT any_job.*, fraction, note,
    CASE WHEN watched THEN ARRAY(SELECT parent FROM ${schema}.edge WHERE child = id ORDER BY parent LIMIT 1000) END AS parents,
    CASE WHEN watched AND state = 'blocked' THEN ARRAY(
        SELECT parent FROM ${schema}.edge WHERE child = id AND edge.state IN ('cut', 'open') ORDER BY edge.state, parent LIMIT 100)
    END AS awaited,
    CASE WHEN line <> '' AND state = 'blocked' THEN nullif(coalesce(
        (SELECT CASE WHEN idle_since IS NULL THEN turn.job_id END FROM ${schema}.turn
            WHERE turn.queue = any_job.queue AND turn.line = any_job.line ORDER BY turn.job_id DESC LIMIT 1),
        (SELECT job.id FROM ${schema}.job
            WHERE job.queue = any_job.queue AND job.state = 'blocked' AND job.line <= any_job.line
                AND (job.line, job.id) >= (any_job.line, ${schema}.line_start(any_job.queue, any_job.line))
            ORDER BY job.line, job.id LIMIT 1)), id)
    END AS behind,
    CASE WHEN state = 'ready' THEN (SELECT paused FROM ${schema}.queue WHERE name = queue) END AS paused
FROM ${schema}.any_job
LEFT JOIN LATERAL (
    SELECT fraction, note FROM ${schema}.job_progress WHERE job_id = id AND state <> 'succeeded'
    UNION ALL
    SELECT fraction, note FROM ${schema}.job_note WHERE job_id = id AND state <> 'succeeded'
    LIMIT 1) noted ON true;

-- A table that is published for change data capture refuses updates and deletes unless it has a replica identity.
ALTER TABLE ${schema}.recent_claim REPLICA IDENTITY FULL;

-- With these defaults, a row that a test's cleaner has deleted can be made again.
ALTER TABLE ${schema}.installation
    ALTER version SET DEFAULT 2, ALTER serves_builds_from SET DEFAULT 1, ALTER max_payload SET DEFAULT 1048576;

INSERT INTO ${schema}.installation DEFAULT VALUES ON CONFLICT (only_row) DO UPDATE SET version = excluded.version;
