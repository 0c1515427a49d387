# Put POSTGRES_PASSWORD (`openssl rand -hex 24`) and PAT_MASTER_KEY (`openssl rand -base64 32`) in a file named .env.
services:
  authority:
    build: .
    restart: unless-stopped
    ports: ['127.0.0.1:4000:4000']
    environment:
      DATABASE_URL: postgres://pat:${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}@postgres/pat
      PAT_MASTER_KEY: ${PAT_MASTER_KEY:?make one with openssl rand -base64 32}
      PAT_ADMIN_KEY: ${PAT_ADMIN_KEY:-}
      PAT_ISSUER: ${PAT_ISSUER:-http://localhost:4000}
      PAT_ENROLMENT: ${PAT_ENROLMENT:-approval}
    volumes: ['authority:/data']
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: pat
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: ['CMD', 'pg_isready', '-h', '127.0.0.1', '-U', 'pat']
      interval: 2s
      retries: 30

volumes:
  authority:
  postgres:
