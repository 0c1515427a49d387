# pat-authority behind Traefik: the dynamic configuration. Change the two addresses, the host and ENFORCER_KEY.
http:
  routers:
    api:
      # The host of the intents' endpoints.
      rule: Host(`api.example.com`)
      # Put no `retry` before pat-check: each check is a charge.
      middlewares: [pat-key, pat-check, pat-hide]
      service: backend

  middlewares:
    pat-key:
      headers:
        customRequestHeaders:
          X-PAT-Key: ENFORCER_KEY

    pat-check:
      forwardAuth:
        address: http://127.0.0.1:4000/gateways/forward-auth
        # If this were true, an agent could name another route than the one that it calls.
        trustForwardHeader: false
        # Removes the key and all that the agent sent under these names, then adds the authority's own.
        authResponseHeadersRegex: (?i)^X[-_.]PAT[-_.]
        maxResponseBodySize: 1048576

    pat-hide:
      headers:
        customRequestHeaders:
          X-PAT-Key: ''
          # The backend has no need of the PAT. Its own credential can go here.
          Authorization: ''

  services:
    backend:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
