ALTER TABLE users
  ADD COLUMN issuer text,
  ADD COLUMN subject text,
  ADD COLUMN groups text[] NOT NULL DEFAULT '{}',
  ADD COLUMN confirmed_until timestamptz,
  ADD COLUMN disabled boolean NOT NULL DEFAULT false;

CREATE UNIQUE INDEX users_identity ON users (issuer, subject);

CREATE TABLE oidc_flows (
  key text PRIMARY KEY,
  return_to text NOT NULL,
  expires_at timestamptz NOT NULL
);
