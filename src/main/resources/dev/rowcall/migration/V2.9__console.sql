-- Signs the console's cookies. Signed with an API key's secret alone, a cookie would let its holder test guesses of it.
CREATE TABLE ${schema}.console_signing_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text
);

INSERT INTO ${schema}.console_signing_key DEFAULT VALUES;

-- The sessions that were signed out of, until their cookies expire. Those that go on have no row, so that an operator can
-- sign in while the disk is full or the database is read-only.
CREATE TABLE ${schema}.ended_console_session (
    expires_at timestamptz,
    id uuid,
    PRIMARY KEY (expires_at, id)
) WITH (vacuum_truncate = off);

-- The forms of the last day that have acted, so that a second click only repeats the first one's answer.
CREATE TABLE ${schema}.console_form (
    sent_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    key text COLLATE "C" PRIMARY KEY,
    -- The answer. Both are null while the action runs.
    path text,
    notice text
) WITH (vacuum_truncate = off);
CREATE INDEX console_form_age ON ${schema}.console_form (sent_at);

-- Whether a row, given by its xmin, is still as a snapshot saw it. Such rows only become fewer, so an action on them touches
-- no more than a confirmation has counted. An xmin has 32 bits, and is taken for the latest transaction that ends in those.
CREATE FUNCTION ${schema}.is_unchanged(writer xid, seen pg_snapshot) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
DECLARE
    next_xid bigint := pg_snapshot_xmax(pg_current_snapshot())::text::bigint;
BEGIN
    RETURN pg_visible_in_snapshot((next_xid - (next_xid - writer::text::bigint) % 4294967296)::text::xid8, seen);
END
$$;
