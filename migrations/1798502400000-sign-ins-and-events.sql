CREATE TABLE sign_ins (
  secret_hash text PRIMARY KEY,
  kind text NOT NULL,
  user_name text NOT NULL CONSTRAINT sign_ins_user REFERENCES users (name) ON DELETE CASCADE,
  token_id text CONSTRAINT sign_ins_token REFERENCES api_tokens (id) ON DELETE CASCADE,
  created_at timestamptz NOT NULL,
  expires_at timestamptz
);

CREATE TABLE sign_in_attempts (
  key text PRIMARY KEY,
  count integer NOT NULL,
  since timestamptz NOT NULL
);

-- The source of GET /events. Triggers, so that no writer can forget to tell.
-- Arguments: the kind of resource, and the column that names it, if there is one.
CREATE FUNCTION announce_change() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  id text;
BEGIN
  IF TG_NARGS = 1 THEN
    PERFORM pg_notify('tidegate_events', TG_ARGV[0]);
  ELSE
    -- Only this column is read: the others can be large.
    EXECUTE format('SELECT ($1).%I', TG_ARGV[1]) INTO id USING coalesce(NEW, OLD);
    PERFORM pg_notify('tidegate_events', TG_ARGV[0] || '/' || id);
  END IF;
  RETURN NULL;
END $$;

-- Tables with a row for each agent announce once for each statement, and so name nothing.
DO $$
DECLARE
  watched record;
BEGIN
  FOR watched IN SELECT * FROM (VALUES
    ('agents', 'agent', NULL),
    ('agent_status', 'agent', NULL),
    ('agent_documents', 'agent', NULL),
    ('fleets', 'fleet', 'name'),
    ('fleet_defaults', 'fleet', 'fleet'),
    ('configs', 'fleet', 'fleet'),
    ('flags', 'fleet', 'fleet'),
    ('rollouts', 'rollout', 'id'),
    ('rollout_targets', 'rollout', NULL),
    ('proposals', 'proposal', 'id'),
    ('proposal_targets', 'proposal', NULL),
    ('release_tracker', 'release', NULL),
    ('release_acknowledgements', 'release', NULL),
    ('deliveries', 'delivery', NULL),
    ('users', 'user', 'name'),
    ('api_tokens', 'user', 'user_name'),
    ('sign_ins', 'user', 'user_name'),
    ('enrollment_tokens', 'enrollment_token', 'id'),
    ('audit_events', 'audit', NULL)
  ) AS each (name, kind, id) LOOP
    EXECUTE format(
      'CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON %I
       FOR EACH %s EXECUTE FUNCTION announce_change(%s)',
      watched.name,
      CASE WHEN watched.id IS NULL THEN 'STATEMENT' ELSE 'ROW' END,
      concat_ws(', ', quote_literal(watched.kind), quote_literal(watched.id)));
  END LOOP;
END $$;
