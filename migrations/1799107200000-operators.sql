CREATE TABLE operator_bundles (
  id text PRIMARY KEY,
  kind text NOT NULL,
  package text NOT NULL,
  version text NOT NULL,
  provides jsonb NOT NULL,
  conversion text NOT NULL,
  manages jsonb NOT NULL,
  requires jsonb NOT NULL,
  warnings jsonb NOT NULL,
  digest text NOT NULL,
  fields jsonb NOT NULL,
  files jsonb NOT NULL,
  created_by text NOT NULL,
  created_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX operator_bundles_version ON operator_bundles (package, kind, version);

CREATE TABLE clusters (
  name text PRIMARY KEY,
  approval boolean NOT NULL,
  secret_hash text NOT NULL,
  identity text,
  revision bigint NOT NULL,
  proposal text,
  crds jsonb NOT NULL,
  problems jsonb NOT NULL,
  reported_at timestamptz,
  created_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX clusters_secret ON clusters (secret_hash);

CREATE TABLE operator_installs (
  cluster text CONSTRAINT operator_installs_cluster REFERENCES clusters (name) ON DELETE CASCADE,
  package text,
  namespace text,
  bundle text NOT NULL
    CONSTRAINT operator_installs_bundle REFERENCES operator_bundles (id) ON UPDATE CASCADE,
  state text NOT NULL,
  PRIMARY KEY (cluster, package, namespace)
);

ALTER TABLE proposals ADD COLUMN progress jsonb;

CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON operator_bundles
  FOR EACH ROW EXECUTE FUNCTION announce_change('operator_bundle', 'id');
CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON clusters
  FOR EACH ROW EXECUTE FUNCTION announce_change('cluster', 'name');
CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON operator_installs
  FOR EACH ROW EXECUTE FUNCTION announce_change('cluster', 'cluster');
