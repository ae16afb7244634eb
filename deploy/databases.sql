-- Postgres' image runs this once, on an empty volume. Neither user can open the other's data.
\getenv tidegate_password TIDEGATE_DB_PASSWORD
\getenv temporal_password TEMPORAL_DB_PASSWORD

CREATE USER tidegate PASSWORD :'tidegate_password';
CREATE DATABASE tidegate OWNER tidegate;

CREATE USER temporal PASSWORD :'temporal_password';
CREATE DATABASE temporal OWNER temporal;
CREATE DATABASE temporal_visibility OWNER temporal;

REVOKE ALL ON DATABASE tidegate, temporal, temporal_visibility FROM PUBLIC;
