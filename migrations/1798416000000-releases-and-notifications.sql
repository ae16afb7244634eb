CREATE TABLE release_tracker (
  id integer PRIMARY KEY,
  source text NOT NULL,
  fingerprint text NOT NULL,
  cursor jsonb,
  answered_up_to timestamptz,
  last_attempt_at timestamptz,
  last_success_at timestamptz,
  error text,
  not_before timestamptz
);
INSERT INTO release_tracker (id, source, fingerprint) VALUES (1, 'github', '');

CREATE TABLE releases (
  distribution text NOT NULL,
  version text NOT NULL,
  sort_key text NOT NULL,
  published_at timestamptz,
  url text,
  first_seen_at timestamptz NOT NULL,
  awaits_changelogs boolean NOT NULL,
  PRIMARY KEY (distribution, version)
);

CREATE TABLE release_acknowledgements (
  source text NOT NULL,
  distribution text NOT NULL,
  version text NOT NULL,
  reviewer text NOT NULL,
  time timestamptz NOT NULL,
  PRIMARY KEY (source, distribution, version)
);

CREATE TABLE changelog_sections (
  repo text NOT NULL,
  version text NOT NULL,
  previous text,
  state text NOT NULL,
  entries jsonb NOT NULL,
  PRIMARY KEY (repo, version)
);

CREATE TABLE notices (
  key text PRIMARY KEY,
  event text NOT NULL,
  title text NOT NULL,
  summary text NOT NULL,
  path text NOT NULL,
  fields jsonb NOT NULL,
  time timestamptz NOT NULL,
  routed boolean NOT NULL
);
CREATE INDEX notices_unrouted ON notices (time) WHERE NOT routed;

CREATE TABLE deliveries (
  id text PRIMARY KEY,
  notice_key text NOT NULL
    CONSTRAINT deliveries_notice REFERENCES notices (key) ON DELETE CASCADE,
  channel text NOT NULL,
  state text NOT NULL,
  attempts integer NOT NULL,
  status integer,
  error text,
  created_at timestamptz NOT NULL,
  last_attempt_at timestamptz,
  next_attempt_at timestamptz,
  gives_up_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX deliveries_once ON deliveries (notice_key, channel);
CREATE INDEX deliveries_pending ON deliveries (next_attempt_at) WHERE state = 'pending';
