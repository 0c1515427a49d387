# pat-authority behind Envoy. Change the three addresses, the domains and ENFORCER_KEY.
static_resources:
  listeners:
    - name: api
      address:
        socket_address: { address: 127.0.0.1, port_value: 8080 }
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: api
                strip_any_host_port: true
                # Some backends read X_PAT_Agent as X-PAT-Agent.
                common_http_protocol_options: { headers_with_underscores_action: DROP_HEADER }

                route_config:
                  virtual_hosts:
                    - name: api
                      # The host of the intents' endpoints. With '*', an agent could name another API's cheaper intent.
                      domains: [api.example.com]
                      # The backend has no need of the PAT.
                      request_headers_to_remove: [x-pat-key, authorization]
                      routes:
                        - match: { prefix: / }
                          route: { cluster: backend }

                http_filters:
                  - name: envoy.filters.http.ext_authz
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      transport_api_version: V3
                      failure_mode_allow: false
                      status_on_error: { code: ServiceUnavailable }
                      # Host and Authorization are always sent.
                      allowed_headers:
                        patterns:
                          - exact: traceparent
                          - exact: x-http-method-override
                          - exact: x-http-method
                          - exact: x-method-override
                      # Add no retry_policy: each check is a charge.
                      http_service:
                        server_uri:
                          uri: http://127.0.0.1:4000
                          cluster: pat_authority
                          # A call that Envoy gives up on may still be charged, so wait out a slow commit.
                          timeout: 30s
                        path_prefix: /gateways/envoy
                        authorization_request:
                          headers_to_add:
                            - { key: x-pat-key, value: ENFORCER_KEY }
                        authorization_response:
                          # These replace whatever the agent sent.
                          allowed_upstream_headers:
                            patterns:
                              - exact: x-pat-agent
                              - exact: x-pat-record
                          allowed_client_headers_on_success:
                            patterns:
                              - exact: x-pat-record
                              - prefix: x-ratelimit-
                              - prefix: ratelimit
                              - exact: sunset
                              - exact: link
                  - name: envoy.filters.http.router
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

                # Envoy drops the body of the authority's 503.
                local_reply_config:
                  mappers:
                    - filter:
                        and_filter:
                          filters:
                            - response_flag_filter: { flags: [UAEX] }
                            - status_code_filter:
                                comparison: { op: EQ, value: { default_value: 503, runtime_key: pat.undecided } }
                      body_format_override:
                        json_format:
                          error: { code: UIM-SRV-002, message: The gateway got no decision from the authority. }

  clusters:
    - name: pat_authority
      type: STRICT_DNS
      connect_timeout: 5s
      load_assignment:
        cluster_name: pat_authority
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 4000 }
    - name: backend
      type: STRICT_DNS
      connect_timeout: 5s
      load_assignment:
        cluster_name: backend
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 3000 }
