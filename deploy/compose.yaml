# Copy env.example to .env beside this file, fill it in, then: docker compose up --build --detach
name: puente

x-environment: &environment
  STUDIO_PRODUCTION: "true"
  STUDIO_SITE_URL: ${STUDIO_SITE_URL:?set it in .env}
  STUDIO_SECRET_KEY: ${STUDIO_SECRET_KEY:?set it in .env}
  STUDIO_ENCRYPTION_KEYS: ${STUDIO_ENCRYPTION_KEYS:?set it in .env}
  # A proxy on the host reaches the web container from this network's gateway.
  STUDIO_TRUSTED_PROXIES: ${STUDIO_TRUSTED_PROXIES:-172.29.84.0/24}
  STUDIO_ALIVE_FILE: /tmp/alive
  DATABASE_URL: postgres://puente:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/puente
  REDIS_URL: redis://redis:6379/0

x-puente: &puente
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment: *environment
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits:
    nofile: {soft: 65536, hard: 65536}
  logging:
    driver: local
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-alive: &alive
  test: [CMD-SHELL, "find /tmp/alive -newermt '-20 seconds' | grep -q ."]
  interval: 15s
  start_period: 1m

services:
  migrate:
    <<: *puente
    command: [puente, migrate, --noinput]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *puente
    command: [puente, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    # Open requests get 30 seconds.
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz', timeout=4)"]
      interval: 15s
      timeout: 5s
      start_period: 1m

  worker:
    <<: *puente
    command: [puente, worker, --no-scheduler]
    deploy:
      replicas: 2
    # A turn may take 5 minutes, and a started one is never run again.
    stop_grace_period: 330s
    healthcheck: *alive

  scheduler:
    <<: *puente
    command: [puente, scheduler]
    healthcheck: *alive

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: puente
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    restart: unless-stopped
    stop_grace_period: 1m
    healthcheck:
      # Over TCP, which the server that sets up a new volume does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, puente]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    # The database is the record, so Redis saves nothing.
    command: [redis-server, --save, ""]
    restart: unless-stopped
    ulimits:
      nofile: {soft: 65536, hard: 65536}
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.84.0/24

volumes:
  postgres:
