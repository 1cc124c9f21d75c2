# Two replicas that share one clock through NATS: see docs/scaling.md. In this folder:
#   openssl rand -hex 32 > admin.token && chmod 644 admin.token    # the containers' user must read it
#   docker compose up --build
#   shichen pause --token-file admin.token    # through the first replica
#   shichen now --addr 127.0.0.1:7614         # from the second
name: shichen

x-replica: &replica
  build: { context: .., dockerfile: packaging/Dockerfile }
  # A replica whose store is damaged refills from NATS.
  command: [serve, --config, /etc/shichen/shichen.toml, --discard-damaged-state]
  configs: [{ source: shichen, target: /etc/shichen/shichen.toml }]
  secrets: [admin.token]
  depends_on: [nats]
  restart: unless-stopped
  cap_drop: [ALL]

services:
  first:
    <<: *replica
    ports: ["127.0.0.1:7604:7604", "127.0.0.1:7605:7605"]
    volumes: ["first:/var/lib/shichen"]
  second:
    <<: *replica
    ports: ["127.0.0.1:7614:7604", "127.0.0.1:7615:7605"]
    volumes: ["second:/var/lib/shichen"]
  # It has no password, so its port is not published.
  nats:
    image: nats:2
    command: [--jetstream, --store_dir, /data]
    volumes: ["nats:/data"]
    restart: unless-stopped

configs:
  shichen:
    content: |
      [admin]
      listen = ":7605"
      token_file = "/run/secrets/admin.token"

      [cluster]
      nats_urls = ["nats://nats:4222"]

secrets:
  admin.token: { file: admin.token }

volumes:
  first:
  second:
  nats:
