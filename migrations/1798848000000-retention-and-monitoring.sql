ALTER TABLE outbox ADD COLUMN created_at timestamptz NOT NULL DEFAULT now();

CREATE TABLE retention_state (
  id integer PRIMARY KEY,
  last_success_at timestamptz
);
INSERT INTO retention_state (id) VALUES (1);

-- Evidence still never changes. Only a transaction that says it is retention may delete any.
CREATE FUNCTION is_retention(operation text) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT operation = 'DELETE' AND current_setting('tidegate.retention', true) = 'on'
$$;

CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF is_retention(TG_OP) THEN
    RETURN OLD;
  END IF;
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;

CREATE OR REPLACE FUNCTION refuse_change_of_evidence() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF is_retention(TG_OP) THEN
    RETURN OLD;
  END IF;
  RAISE EXCEPTION 'a final proposal never changes';
END
$$;
