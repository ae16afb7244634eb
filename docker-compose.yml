# Tidegate with a Postgres and a Temporal of its own, on one machine. See docs/production.md.
name: tidegate

x-lasting: &lasting
  restart: unless-stopped
  logging:
    driver: local

x-tidegate: &tidegate
  <<: *lasting
  build: .
  environment:
    DATABASE_URL: postgres://tidegate@postgres:5432/tidegate
    PGPASSWORD: &tidegate-password ${TIDEGATE_DB_PASSWORD:?put a password in .env, such as one from openssl rand -hex 24}
    TEMPORAL_ADDRESS: temporal:7233
  volumes:
    - ${TIDEGATE_CONFIG_DIR:-./deploy/config}:/etc/tidegate:ro
  healthcheck:
    test: [CMD, tidegate, ready, --port=8080]
    interval: 15s
    timeout: 10s
    start_period: 60s
  # Longer than gateway.drain.
  stop_grace_period: 45s
  # Reaps what Git and ssh leave behind.
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  depends_on:
    postgres: { condition: service_healthy }

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.31.2
  restart: on-failure:5
  volumes:
    - ./deploy/temporal:/deploy:ro

services:
  api:
    <<: *tidegate
    command:
      - serve
      - --roles=api
      - --config=/etc/tidegate/tidegate.yaml
      - --host=0.0.0.0
      - --port=8080
    ports:
      - ${TIDEGATE_API_BIND:-127.0.0.1}:8080:8080

  gateway:
    <<: *tidegate
    command:
      - serve
      - --roles=gateway
      - --config=/etc/tidegate/tidegate.yaml
      - --host=0.0.0.0
      - --port=8080
      - --opamp-port=4320
    ports:
      - ${TIDEGATE_OPAMP_BIND:-127.0.0.1}:4320:4320
    # Each agent holds a file.
    ulimits:
      nofile: { soft: 131072, hard: 131072 }

  worker:
    <<: *tidegate
    command:
      - serve
      - --roles=worker
      - --config=/etc/tidegate/tidegate.yaml
      - --host=0.0.0.0
      - --port=8080
    depends_on:
      postgres: { condition: service_healthy }
      temporal-namespace: { condition: service_completed_successfully }

  postgres:
    <<: *lasting
    image: postgres:17-bookworm
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password in .env, such as one from openssl rand -hex 24}
      TIDEGATE_DB_PASSWORD: *tidegate-password
      TEMPORAL_DB_PASSWORD: &temporal-password ${TEMPORAL_DB_PASSWORD:?put a password in .env, such as one from openssl rand -hex 24}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    shm_size: 256mb
    healthcheck:
      # Over TCP, since the server that runs databases.sql answers on the socket too early.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      timeout: 5s
      start_period: 60s
    stop_grace_period: 45s

  temporal-schema:
    <<: *temporal-tools
    command: [sh, /deploy/schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *temporal-password
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    <<: *lasting
    image: temporalio/server:1.31.2
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      DB_PORT: 5432
      POSTGRES_USER: temporal
      POSTGRES_PWD: *temporal-password
      # For each of its four services.
      SQL_MAX_CONNS: 10
      SQL_VIS_MAX_CONNS: 5
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/dynamic-config.yaml
    volumes:
      - ./deploy/temporal:/deploy:ro
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 5s
      timeout: 5s
      start_period: 60s
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    <<: *temporal-tools
    command: [sh, /deploy/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    <<: *lasting
    image: temporalio/ui:2.53.3
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DISABLE_WRITE_ACTIONS: 'true'
    # It has no sign-in, and so stays on loopback.
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8080/']
      interval: 15s
      timeout: 5s
      start_period: 30s
    depends_on:
      temporal: { condition: service_healthy }

volumes:
  postgres:
