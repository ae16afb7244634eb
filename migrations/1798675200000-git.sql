CREATE TABLE git_sync (
  id integer PRIMARY KEY,
  generation integer NOT NULL,
  revision jsonb,
  answered_up_to timestamptz,
  last_success_at timestamptz,
  refused jsonb,
  errors jsonb NOT NULL,
  warnings jsonb NOT NULL
);
INSERT INTO git_sync (id, generation, errors, warnings) VALUES (1, 0, '[]', '[]');

CREATE TABLE git_links (
  fleet text PRIMARY KEY CONSTRAINT git_links_fleet REFERENCES fleets (name) ON DELETE CASCADE,
  file text NOT NULL,
  revision text NOT NULL,
  orphaned boolean NOT NULL,
  digest text NOT NULL,
  wishes jsonb NOT NULL,
  flags jsonb NOT NULL,
  members jsonb NOT NULL,
  has_tap_headers boolean NOT NULL,
  tap_waits boolean NOT NULL
);

CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON git_sync
  FOR EACH STATEMENT EXECUTE FUNCTION announce_change('gitops');
CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON git_links
  FOR EACH ROW EXECUTE FUNCTION announce_change('fleet', 'fleet');

ALTER TABLE rollouts ADD COLUMN replaced_by text;
ALTER TABLE rollout_targets ADD COLUMN holds text, ADD COLUMN pin_before jsonb;
