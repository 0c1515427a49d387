# pat-authority behind Traefik: the static configuration, for a trial on one machine.
# An existing Traefik needs only traefik-routes.yml.
global:
  checkNewVersion: false
  sendAnonymousUsage: false

entryPoints:
  api:
    address: 127.0.0.1:8080

providers:
  file:
    filename: examples/gateways/traefik-routes.yml
