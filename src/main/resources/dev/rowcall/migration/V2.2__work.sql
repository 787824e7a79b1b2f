-- A job's completion is sent together with its COMMIT, and only an error keeps the server from running that.
CREATE FUNCTION ${schema}.refuse_commit() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = 'RC001', MESSAGE = 'The job was cancelled or went to another worker, so this attempt cannot commit';
END
$$;
