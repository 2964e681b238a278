# Example Prometheus alerts for cgquota-central. Scrape it as the job "cgquota-central".
groups:
  - name: cgquota-central
    rules:
      - alert: CgquotaCentralDown
        expr: up{job="cgquota-central"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Central on {{ $labels.instance }} is down, or its database is. Nodes go on enforcing and spool their records."

      - alert: CgquotaPolicyBroken
        expr: cgquota_central_policy_broken == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The policy on {{ $labels.instance }} does not load. Run: cgquota check"

      - alert: CgquotaCentralDateWrong
        expr: abs(cgquota_central_clock_skew_seconds) >= 120
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The date of {{ $labels.instance }} is {{ $value }} s from the pool's time. Check its time service."

      # Centrals that share a database give the same figures, so the rules below use "max by (job)".
      - alert: CgquotaPoolSilent
        expr: max by (job) (cgquota_central_nodes{state="silent"}) > 0.2 * sum by (job) (max by (job, state) (cgquota_central_nodes))
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} nodes, over a fifth of the pool, do not report. Check the network and central's certificate."

      - alert: CgquotaNodesUnwell
        expr: max by (job, state) (cgquota_central_nodes{state!="ok"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} nodes are in the state \"{{ $labels.state }}\". Run: cgquota nodes --unwell"

      - alert: CgquotaRecordsSetAside
        expr: max by (job) (cgquota_central_set_aside_records - cgquota_central_set_aside_records offset 1h) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} records could not be billed in the last hour. Run: cgquota usage --set-aside"

      - alert: CgquotaFeedFailing
        expr: max by (job) (1 - cgquota_central_feed_up + cgquota_central_feed_troubled) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The negotiator's feed has stopped or has trouble. Run: cgquota nodes"

      - alert: CgquotaManyHolds
        expr: max by (job) (sum by (job, instance) (cgquota_central_recent_holds{mode="enforce"}) > on (job, instance) 20 + 0.05 * cgquota_central_running_jobs)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs were stopped or refused in the last hour. If the policy is wrong, Mode=observe stops that."
