ALTER TABLE fleets ADD COLUMN collector jsonb NOT NULL DEFAULT '{
  "distribution": "otelcol-contrib", "version": null, "allowDowngrade": false,
  "executor": "manual", "packageUrl": null, "checksumUrl": null, "webhook": null}';
ALTER TABLE fleets ALTER COLUMN collector DROP DEFAULT;

ALTER TABLE agents ADD COLUMN service_version text;
UPDATE agents SET service_version = nullif(left(attributes ->> 'service.version', 253), '');
CREATE INDEX agents_updaters ON agents (id) WHERE kind = 'updater';

ALTER TABLE agent_status
  ADD COLUMN upgrade jsonb,
  ADD COLUMN install jsonb,
  ADD COLUMN is_restarting boolean NOT NULL DEFAULT false;
ALTER TABLE agent_status ALTER COLUMN is_restarting DROP DEFAULT;

ALTER TABLE rollouts ADD COLUMN sort text NOT NULL DEFAULT 'config', ADD COLUMN upgrade jsonb;
ALTER TABLE rollouts ALTER COLUMN sort DROP DEFAULT;
DROP INDEX rollouts_one_live;
CREATE UNIQUE INDEX rollouts_one_live ON rollouts (fleet, agent_type, sort) WHERE ended_at IS NULL;

ALTER TABLE rollout_targets ADD COLUMN installer uuid;

CREATE TABLE package_orders (
  agent_id uuid PRIMARY KEY,
  installer uuid NOT NULL,
  fleet text NOT NULL,
  rollout_id text NOT NULL,
  attempt bigint NOT NULL,
  hash text NOT NULL,
  version text NOT NULL,
  file jsonb
);
CREATE INDEX package_orders_installer ON package_orders (installer);
ALTER TABLE package_orders ADD CONSTRAINT package_orders_agent
  FOREIGN KEY (agent_id) REFERENCES agents(id) ON DELETE CASCADE;
