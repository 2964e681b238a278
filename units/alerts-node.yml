# Example Prometheus alerts for the execute nodes. The first expects a scrape job named cgquota-agent.
groups:
  - name: cgquota-node
    rules:
      - alert: CgquotaExporterDown
        expr: up{job="cgquota-agent"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} serves no metrics. See: systemctl status cgquota-exporter.socket"

      - alert: CgquotaAgentDown
        expr: cgquota_agent_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "cgquotad is down on {{ $labels.instance }}, which takes no jobs. See: cgquota doctor"

      - alert: CgquotaNodeTakesNoJobs
        expr: cgquota_agent_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} takes no jobs. See: cgquota status"

      - alert: CgquotaNotEnforced
        expr: cgquota_agent_enforced == 0 unless cgquota_agent_paused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Some limit or share does not hold on {{ $labels.instance }}. See: cgquota status"

      - alert: CgquotaLeftPaused
        expr: cgquota_agent_paused == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: "Enforcement is still paused on {{ $labels.instance }}. End that with: cgquota resume"

      - alert: CgquotaPolicyNotLoaded
        expr: cgquota_agent_failing{part="policy"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps an old policy, as the new one is broken. See: cgquota check"

      # This is one alert for all nodes, since the cause is most often central.
      - alert: CgquotaReportsFailing
        expr: count(cgquota_agent_failing{part="central"} == 1)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Nodes that cannot report to central: {{ $value }}. Their usage waits in their spools."

      - alert: CgquotaUsageUnbilled
        expr: cgquota_agent_unbilled_records > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Central refuses {{ $value }} records of {{ $labels.instance }}. See: cgquota status"

      - alert: CgquotaDateWrong
        expr: abs(cgquota_agent_clock_skew_seconds) >= 120
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The date of {{ $labels.instance }} is {{ $value }} s from the pool's time. Check its time service."

      - alert: CgquotaJobStuck
        expr: cgquota_agent_stuck_jobs > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A task on {{ $labels.instance }} cannot be killed. It may be waiting for a file server."

      - alert: CgquotaStrayCPU
        expr: rate(cgquota_agent_stray_cpu_seconds_total[10m]) > 0.5
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "People compute outside any job on {{ $labels.instance }}. See: cgquota strays"
