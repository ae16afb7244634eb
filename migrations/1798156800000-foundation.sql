CREATE TABLE users (
  name text NOT NULL,
  role text NOT NULL,
  password_hash text,
  created_at timestamptz NOT NULL,
  PRIMARY KEY (name)
);

CREATE TABLE api_tokens (
  id text NOT NULL,
  name text NOT NULL,
  secret_hash text NOT NULL,
  expires_at timestamptz,
  revoked_at timestamptz,
  created_at timestamptz NOT NULL,
  user_name text NOT NULL,
  PRIMARY KEY (id)
);
CREATE UNIQUE INDEX api_tokens_secret ON api_tokens (secret_hash);

CREATE TABLE enrollment_tokens (
  id text NOT NULL,
  name text NOT NULL,
  secret_hash text NOT NULL,
  expires_at timestamptz,
  revoked_at timestamptz,
  created_at timestamptz NOT NULL,
  labels jsonb NOT NULL,
  agent_type text,
  identity text[] NOT NULL,
  retention text,
  PRIMARY KEY (id)
);

CREATE TABLE fleets (
  name text NOT NULL,
  owners text[] NOT NULL,
  rules jsonb NOT NULL,
  rollout jsonb NOT NULL,
  bridge jsonb NOT NULL,
  created_at timestamptz NOT NULL,
  PRIMARY KEY (name)
);

CREATE TABLE fleet_defaults (
  fleet text NOT NULL,
  agent_type text NOT NULL,
  version text NOT NULL,
  replaced_version text,
  attempt bigint NOT NULL,
  PRIMARY KEY (fleet, agent_type)
);

CREATE TABLE configs (
  fleet text NOT NULL,
  name text NOT NULL,
  agent_type text NOT NULL,
  current_version text NOT NULL,
  PRIMARY KEY (fleet, name)
);

CREATE TABLE versions (
  id text NOT NULL,
  fleet text NOT NULL,
  retired boolean NOT NULL,
  name text NOT NULL,
  agent_type text NOT NULL,
  hash text NOT NULL,
  digest text NOT NULL,
  files jsonb NOT NULL,
  fragment boolean NOT NULL,
  notes jsonb NOT NULL,
  requirements jsonb NOT NULL,
  parent text,
  message text,
  author text NOT NULL,
  created_at timestamptz NOT NULL,
  PRIMARY KEY (id)
);
CREATE INDEX versions_config ON versions (fleet, name, id);

CREATE TABLE agents (
  id uuid NOT NULL,
  instance_uid uuid NOT NULL,
  token_id text NOT NULL,
  identity_key text,
  given_name text,
  host_name text,
  described boolean NOT NULL,
  fingerprint text,
  kind text NOT NULL,
  declared_kind text,
  type text NOT NULL,
  bridge_mode text,
  fleet text,
  explicit boolean NOT NULL,
  pin text,
  pin_version text,
  retry_attempt bigint NOT NULL,
  restart_attempt bigint NOT NULL,
  restart_requested_at timestamptz,
  created_at timestamptz NOT NULL,
  labels jsonb NOT NULL,
  tags jsonb NOT NULL,
  attributes jsonb NOT NULL,
  PRIMARY KEY (id)
);
CREATE UNIQUE INDEX agents_instance_uid ON agents (instance_uid);
CREATE INDEX agents_fleet ON agents (fleet);
CREATE INDEX agents_identity ON agents (identity_key) WHERE identity_key IS NOT NULL;

CREATE TABLE agent_status (
  agent_id uuid NOT NULL,
  gateway_id text NOT NULL,
  session bigint NOT NULL,
  transport text NOT NULL,
  connected boolean NOT NULL,
  departed boolean NOT NULL,
  presence_at timestamptz NOT NULL,
  seen_at timestamptz NOT NULL,
  sequence text,
  capabilities bigint NOT NULL,
  healthy boolean,
  health_status text NOT NULL,
  health_error text NOT NULL,
  start_time text,
  last_unhealthy_at timestamptz,
  restarts integer NOT NULL,
  reported_hash text,
  reported_state text NOT NULL,
  running_hash text,
  running_version text,
  good_version text,
  prior_good_version text,
  offered_hash text,
  offered_version text,
  offered_attempt bigint NOT NULL,
  failures jsonb NOT NULL,
  flapping_attempt bigint,
  trial_hash text,
  trial_attempt bigint NOT NULL,
  applied_at timestamptz,
  came_up boolean NOT NULL,
  soaked_ms bigint,
  relapse text,
  relapse_counts_at timestamptz,
  health_hash text,
  effective_hash text,
  components_hash text,
  build_id text,
  restart_sent bigint NOT NULL,
  PRIMARY KEY (agent_id)
);

CREATE TABLE agent_documents (
  agent_id uuid NOT NULL,
  kind text NOT NULL,
  hash text NOT NULL,
  content jsonb NOT NULL,
  reported_at timestamptz NOT NULL,
  PRIMARY KEY (agent_id, kind)
);

CREATE TABLE builds (
  id text NOT NULL,
  components jsonb NOT NULL,
  PRIMARY KEY (id)
);

CREATE TABLE gateways (
  id text NOT NULL,
  serving_since timestamptz NOT NULL,
  renewed_at timestamptz NOT NULL,
  expires_at timestamptz NOT NULL,
  PRIMARY KEY (id)
);

CREATE TABLE rollouts (
  id text NOT NULL,
  fleet text NOT NULL,
  agent_type text NOT NULL,
  version text NOT NULL,
  from_version text,
  policy jsonb NOT NULL,
  state text NOT NULL,
  reason text NOT NULL,
  pause_cause text,
  epoch integer NOT NULL,
  attempt bigint NOT NULL,
  wave integer NOT NULL,
  waves jsonb NOT NULL,
  requester text NOT NULL,
  superseded_by text,
  rollback_attempt bigint,
  rollback_at timestamptz,
  created_at timestamptz NOT NULL,
  ended_at timestamptz,
  PRIMARY KEY (id)
);
CREATE UNIQUE INDEX rollouts_one_live ON rollouts (fleet, agent_type) WHERE ended_at IS NULL;

CREATE TABLE rollout_targets (
  rollout_id text NOT NULL,
  agent_id uuid NOT NULL,
  wave integer NOT NULL,
  state text NOT NULL,
  error text,
  rollback_error text,
  accepted boolean NOT NULL,
  attempt bigint,
  hash text,
  fallback_version text,
  fallback_hash text,
  baseline_healthy boolean,
  soak_ms bigint NOT NULL,
  since timestamptz NOT NULL,
  PRIMARY KEY (rollout_id, agent_id)
);

CREATE TABLE ledger (
  id integer NOT NULL,
  revision bigint NOT NULL,
  audit_seq bigint NOT NULL,
  audit_hash text NOT NULL,
  PRIMARY KEY (id)
);

CREATE TABLE changes (
  revision bigint NOT NULL,
  fleets text[] NOT NULL,
  agents uuid[] NOT NULL,
  tokens text[] NOT NULL,
  time timestamptz NOT NULL,
  PRIMARY KEY (revision)
);

CREATE TABLE audit_events (
  seq bigint NOT NULL,
  time timestamptz NOT NULL,
  actor text NOT NULL,
  action text NOT NULL,
  outcome text NOT NULL,
  subject text NOT NULL,
  fleets text[] NOT NULL,
  agents uuid[] NOT NULL,
  reason text,
  before jsonb,
  after jsonb,
  hash text NOT NULL,
  PRIMARY KEY (seq)
);
CREATE INDEX audit_events_subject ON audit_events (subject);

CREATE TABLE outbox (
  id BIGSERIAL NOT NULL,
  kind text NOT NULL,
  workflow_id text NOT NULL,
  name text NOT NULL,
  payload jsonb NOT NULL,
  summary text,
  PRIMARY KEY (id)
);

CREATE TABLE raised_events (
  key text NOT NULL,
  PRIMARY KEY (key)
);

CREATE TABLE idempotency_keys (
  id text NOT NULL,
  request_hash text NOT NULL,
  answer text NOT NULL,
  created_at timestamptz NOT NULL,
  PRIMARY KEY (id)
);

ALTER TABLE api_tokens ADD CONSTRAINT api_tokens_user
  FOREIGN KEY (user_name) REFERENCES users(name) ON DELETE CASCADE;

ALTER TABLE fleet_defaults ADD CONSTRAINT fleet_defaults_fleet
  FOREIGN KEY (fleet) REFERENCES fleets(name) ON DELETE CASCADE;

ALTER TABLE configs ADD CONSTRAINT configs_fleet
  FOREIGN KEY (fleet) REFERENCES fleets(name) ON DELETE CASCADE;

ALTER TABLE agents ADD CONSTRAINT agents_in_fleet
  FOREIGN KEY (fleet) REFERENCES fleets(name);

ALTER TABLE agent_status ADD CONSTRAINT agent_status_agent
  FOREIGN KEY (agent_id) REFERENCES agents(id) ON DELETE CASCADE;

ALTER TABLE agent_documents ADD CONSTRAINT agent_documents_agent
  FOREIGN KEY (agent_id) REFERENCES agents(id) ON DELETE CASCADE;

ALTER TABLE rollout_targets ADD CONSTRAINT rollout_targets_rollout
  FOREIGN KEY (rollout_id) REFERENCES rollouts(id) ON DELETE CASCADE;

-- Room on each page, so that a status update can stay in place and touch no index.
ALTER TABLE agent_status SET (fillfactor = 50);

-- Orders the decisions that issue a config, and the sessions of an agent.
CREATE SEQUENCE attempts;
CREATE SEQUENCE sessions;

INSERT INTO ledger (id, revision, audit_seq, audit_hash) VALUES (1, 0, 0, '');

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;

CREATE TRIGGER audit_events_append_only
  BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_events
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
