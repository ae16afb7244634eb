ALTER TABLE fleets
  ADD COLUMN approval jsonb NOT NULL DEFAULT '{"membership": false, "deploy": false}';
ALTER TABLE fleets ALTER COLUMN approval DROP DEFAULT;

ALTER TABLE agents
  ADD COLUMN claim jsonb,
  ADD COLUMN excluded text[] NOT NULL DEFAULT '{}',
  ADD COLUMN tenure integer NOT NULL DEFAULT 0,
  ADD COLUMN prior_version text;
ALTER TABLE agents ALTER COLUMN excluded DROP DEFAULT, ALTER COLUMN tenure DROP DEFAULT;

ALTER TABLE fleet_defaults ADD COLUMN generation integer NOT NULL DEFAULT 1;
ALTER TABLE fleet_defaults ALTER COLUMN generation DROP DEFAULT;

ALTER TABLE rollout_targets ADD COLUMN left_with text;
CREATE INDEX rollout_targets_left ON rollout_targets (left_with) WHERE left_with IS NOT NULL;

-- An agent that has never been offered a config still runs its own.
INSERT INTO agent_documents (agent_id, kind, hash, content, reported_at)
SELECT d.agent_id, 'own_config', d.hash, d.content, d.reported_at
FROM agent_documents d
  JOIN agents a ON a.id = d.agent_id
  JOIN agent_status s ON s.agent_id = d.agent_id
WHERE d.kind = 'effective_config' AND a.kind <> 'bridge' AND s.offered_hash IS NULL;

CREATE TABLE past_defaults (version text PRIMARY KEY);
INSERT INTO past_defaults
SELECT id FROM versions WHERE id IN (
  SELECT version FROM fleet_defaults
  UNION SELECT version FROM rollouts WHERE state = 'completed'
  UNION SELECT after ->> 'version' FROM audit_events
        WHERE action = 'fleet.deploy' AND outcome = 'succeeded');

CREATE TABLE proposals (
  id text PRIMARY KEY,
  change jsonb NOT NULL,
  sealed jsonb,
  fleets text[] NOT NULL,
  needs jsonb NOT NULL,
  reliances jsonb NOT NULL,
  preview jsonb NOT NULL,
  digest text NOT NULL,
  state text NOT NULL,
  phase text NOT NULL,
  reason text NOT NULL,
  advice text,
  batch integer NOT NULL,
  batches integer NOT NULL,
  requester text NOT NULL,
  motive text,
  review jsonb,
  cancelled_by text,
  result jsonb,
  has_workflow boolean NOT NULL,
  created_at timestamptz NOT NULL,
  expires_at timestamptz NOT NULL,
  ended_at timestamptz
);
CREATE INDEX proposals_live ON proposals (state) WHERE ended_at IS NULL;

CREATE TABLE proposal_targets (
  proposal_id text NOT NULL,
  position integer NOT NULL,
  agent_id uuid NOT NULL,
  name text NOT NULL,
  batch integer NOT NULL,
  owner text,
  tenure integer NOT NULL,
  explicit boolean NOT NULL,
  version text,
  outcome text NOT NULL,
  error text,
  rollback_error text,
  earlier jsonb,
  reconfigured boolean NOT NULL,
  awaited boolean NOT NULL,
  attempt bigint,
  since timestamptz,
  settled_at timestamptz,
  PRIMARY KEY (proposal_id, position)
);
CREATE INDEX proposal_targets_batch ON proposal_targets (proposal_id, batch);
ALTER TABLE proposal_targets ADD CONSTRAINT proposal_targets_proposal
  FOREIGN KEY (proposal_id) REFERENCES proposals(id) ON DELETE CASCADE;

CREATE FUNCTION refuse_change_of_evidence() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'a final proposal never changes';
END
$$;

CREATE TRIGGER proposals_final
  BEFORE UPDATE OR DELETE ON proposals
  FOR EACH ROW WHEN (OLD.ended_at IS NOT NULL) EXECUTE FUNCTION refuse_change_of_evidence();

CREATE FUNCTION is_final_proposal(text) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT ended_at IS NOT NULL FROM proposals WHERE id = $1
$$;

CREATE TRIGGER proposal_targets_final
  BEFORE UPDATE OR DELETE ON proposal_targets
  FOR EACH ROW WHEN (is_final_proposal(OLD.proposal_id))
  EXECUTE FUNCTION refuse_change_of_evidence();

CREATE TRIGGER proposal_targets_closed
  BEFORE INSERT ON proposal_targets
  FOR EACH ROW WHEN (is_final_proposal(NEW.proposal_id))
  EXECUTE FUNCTION refuse_change_of_evidence();

-- Truncating proposals has to cascade to this table, so one trigger guards both.
CREATE TRIGGER proposal_targets_kept
  BEFORE TRUNCATE ON proposal_targets
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change_of_evidence();
