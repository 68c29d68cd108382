# Sheaf behind Caddy. In this folder: DOMAIN=archive.example.org docker compose up -d
name: sheaf

services:
  sheaf:
    build:
      context: ../..
      dockerfile: docs/deploy/Dockerfile
    environment:
      SHEAF_PUBLIC_URL: https://${DOMAIN:?set DOMAIN to the public host name}
      SHEAF_TRUSTED_PROXIES: &subnet 172.30.8.0/24
    env_file:
      - path: sheaf.env
        required: false
    volumes:
      - home:/data
      - backups:/backups
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    stop_grace_period: 30s
    restart: unless-stopped

  caddy:
    image: caddy:2
    ports: ["80:80", "443:443", "443:443/udp"]
    configs:
      - source: caddyfile
        target: /etc/caddy/Caddyfile
    volumes:
      - certificates:/data
    restart: unless-stopped

configs:
  caddyfile:
    content: |
      ${DOMAIN} {
        encode zstd gzip
        respond /metrics 404
        reverse_proxy sheaf:8000
      }

networks:
  default:
    ipam:
      config:
        - subnet: *subnet

volumes:
  home:
  backups:
  certificates:
