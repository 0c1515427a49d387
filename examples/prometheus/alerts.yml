# For a scrape job named pat-authority, whose `authorization.credentials_file` holds an auditor's API key.
groups:
  - name: pat-authority
    rules:
      - alert: PatAuthorityDown
        expr: up{job="pat-authority"} == 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: 'A replica does not answer.' }

      - alert: PatLedgerUnwritable
        expr: increase(pat_ledger_failures_total[1m]) > 0
        for: 2m
        labels: { severity: page }
        annotations: { summary: 'Calls get 503. The log says whether it is the database, its disk or the clock.' }

      - alert: PatServerErrors
        expr: increase(pat_refusals_total{code="internal"}[5m]) > 0
        labels: { severity: ticket }
        annotations: { summary: 'A request failed in the server. The log has its cause.' }

      - alert: PatDecisionsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(pat_decision_duration_seconds_bucket[5m]))) > 0.15
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: 'One decision in a hundred takes over 150 ms. Envoy gives up at 200 by default.' }

      - alert: PatQueueFilling
        expr: pat_ledger_queue_depth > 2000
        for: 1m
        labels: { severity: page }
        annotations: { summary: 'Requests arrive faster than they commit. At 10,000 they are refused.' }
