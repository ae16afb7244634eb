-- Narrow copies of agents and their statuses, so that a fleet can be counted without reading either.
-- `traits` is a digest of the columns that its function lists. Only the holder of the wide row's
-- lock writes the narrow one, so these tables add nothing to the order of locks.

CREATE TABLE agent_traits (
  agent_id uuid PRIMARY KEY CONSTRAINT agent_traits_agent REFERENCES agents (id) ON DELETE CASCADE,
  traits bigint NOT NULL,
  fleet text,
  type text NOT NULL,
  only_strings boolean NOT NULL
);
CREATE INDEX agent_traits_fleet ON agent_traits (fleet);

CREATE TABLE status_traits (
  agent_id uuid PRIMARY KEY CONSTRAINT status_traits_agent REFERENCES agents (id) ON DELETE CASCADE,
  traits bigint NOT NULL,
  connected boolean NOT NULL,
  healthy boolean,
  gateway_id text NOT NULL
) WITH (fillfactor = 50);

-- SHA-256, since agents choose much of the text, and must not be able to pass for each other.
CREATE FUNCTION traits_digest(traits text) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT ('x' || encode(substr(sha256(textsend(traits)), 1, 8), 'hex'))::bit(64)::bigint
$$;

CREATE FUNCTION copy_agent_traits() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO agent_traits AS kept (agent_id, fleet, type, only_strings, traits)
  SELECT id, fleet, type, only_strings, traits_digest(json_build_array(
    fleet, type, kind, described, bridge_mode, claim, pin, pin_version, pin_until, variants,
    retry_attempt, service_version,
    attributes -> 'service.version', attributes -> 'os.type', attributes -> 'host.arch')::text)
  FROM written,
    LATERAL (SELECT NOT attributes @? 'strict $.* ? (@.type() != "string")' AS only_strings) AS found
  ON CONFLICT (agent_id) DO UPDATE
    SET fleet = excluded.fleet, type = excluded.type, only_strings = excluded.only_strings,
        traits = excluded.traits
    WHERE kept.traits <> excluded.traits OR kept.only_strings <> excluded.only_strings;
  RETURN NULL;
END $$;

CREATE FUNCTION copy_status_traits() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO status_traits AS kept (agent_id, connected, healthy, gateway_id, traits)
  SELECT agent_id, connected, healthy, gateway_id, traits_digest(json_build_array(
    connected, healthy, gateway_id, capabilities, good_version, flapping_attempt,
    -- Without the errors, which can differ on every agent, and decide nothing.
    CASE WHEN failures <> '[]' THEN json_build_array(jsonb_path_query_array(failures, '$[*].hash'),
      jsonb_path_query_array(failures, '$[*].attempt')) END,
    build_id, coalesce(build_id, components_hash), reported_hash, reported_state)::text)
  FROM written
  ON CONFLICT (agent_id) DO UPDATE
    SET connected = excluded.connected, healthy = excluded.healthy,
        gateway_id = excluded.gateway_id, traits = excluded.traits
    WHERE kept.traits <> excluded.traits;
  RETURN NULL;
END $$;

CREATE TRIGGER copy_new_traits AFTER INSERT ON agents REFERENCING NEW TABLE AS written
  FOR EACH STATEMENT EXECUTE FUNCTION copy_agent_traits();
CREATE TRIGGER copy_changed_traits AFTER UPDATE ON agents REFERENCING NEW TABLE AS written
  FOR EACH STATEMENT EXECUTE FUNCTION copy_agent_traits();
CREATE TRIGGER copy_new_traits AFTER INSERT ON agent_status REFERENCING NEW TABLE AS written
  FOR EACH STATEMENT EXECUTE FUNCTION copy_status_traits();
CREATE TRIGGER copy_changed_traits AFTER UPDATE ON agent_status REFERENCING NEW TABLE AS written
  FOR EACH STATEMENT EXECUTE FUNCTION copy_status_traits();

-- Has the triggers copy what is stored.
UPDATE agents SET type = type;
UPDATE agent_status SET connected = connected;
ANALYZE agent_traits, status_traits;

-- Each target is updated twice, and so stays on its page and touches no index.
ALTER TABLE rollout_targets SET (fillfactor = 50);
