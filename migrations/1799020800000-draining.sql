ALTER TABLE gateways ADD COLUMN draining_since timestamptz;
