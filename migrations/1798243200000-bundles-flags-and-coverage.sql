ALTER TABLE fleets ADD COLUMN export_tap jsonb;

ALTER TABLE configs ADD COLUMN kind text NOT NULL DEFAULT 'config';
ALTER TABLE configs ALTER COLUMN kind DROP DEFAULT;
ALTER TABLE configs DROP CONSTRAINT configs_pkey, ADD PRIMARY KEY (fleet, kind, name);

-- A worker derives the requirements of rules version 1 again, and fills in the tap points.
ALTER TABLE versions
  ADD COLUMN kind text NOT NULL DEFAULT 'config',
  ADD COLUMN partial boolean NOT NULL DEFAULT false,
  ADD COLUMN entries jsonb NOT NULL DEFAULT '[]',
  ADD COLUMN rules_version integer NOT NULL DEFAULT 1,
  ADD COLUMN tap_points jsonb;
ALTER TABLE versions
  ALTER COLUMN kind DROP DEFAULT,
  ALTER COLUMN partial DROP DEFAULT,
  ALTER COLUMN entries DROP DEFAULT,
  ALTER COLUMN rules_version DROP DEFAULT;
CREATE INDEX versions_rules ON versions (rules_version);

ALTER TABLE builds ADD COLUMN twins jsonb;

ALTER TABLE agents
  ADD COLUMN pin_until text,
  ADD COLUMN variants text[] NOT NULL DEFAULT '{}';
ALTER TABLE agents ALTER COLUMN variants DROP DEFAULT;

CREATE TABLE flags (
  fleet text NOT NULL,
  name text NOT NULL,
  enabled boolean NOT NULL,
  priority integer NOT NULL,
  allow_unknown boolean NOT NULL,
  variants jsonb NOT NULL,
  updated_by text NOT NULL,
  updated_at timestamptz NOT NULL,
  PRIMARY KEY (fleet, name)
);
ALTER TABLE flags ADD CONSTRAINT flags_fleet
  FOREIGN KEY (fleet) REFERENCES fleets(name) ON DELETE CASCADE;
