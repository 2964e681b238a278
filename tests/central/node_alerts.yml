rule_files: [../../units/alerts-node.yml]
evaluation_interval: 5m

tests:
  # One node is well, and each of the others has one trouble from the start.
  - interval: 5m
    input_series:
      - {series: 'up{job="cgquota-agent", instance="well"}', values: 1x50}
      - {series: 'cgquota_agent_up{instance="well"}', values: 1x50}
      - {series: 'cgquota_agent_ready{instance="well"}', values: 1x50}
      - {series: 'cgquota_agent_enforced{instance="well"}', values: 1x50}
      - {series: 'cgquota_agent_paused{instance="well"}', values: 0x50}
      - {series: 'cgquota_agent_failing{instance="well", part="policy"}', values: 0x50}
      - {series: 'cgquota_agent_failing{instance="well", part="central"}', values: 0x50}
      - {series: 'cgquota_agent_unbilled_records{instance="well"}', values: 0x50}
      - {series: 'cgquota_agent_clock_skew_seconds{instance="well"}', values: -3x50}
      - {series: 'cgquota_agent_stuck_jobs{instance="well"}', values: 0x50}
      - {series: 'cgquota_agent_stray_cpu_seconds_total{instance="well"}', values: 0+30x50}

      - {series: 'up{job="cgquota-agent", instance="silent"}', values: 0x50}
      - {series: 'cgquota_agent_up{instance="down"}', values: 0x50}
      - {series: 'cgquota_agent_ready{instance="unfit"}', values: 0x50}
      - {series: 'cgquota_agent_enforced{instance="loose"}', values: 0x50}
      - {series: 'cgquota_agent_enforced{instance="paused"}', values: 0x50}
      - {series: 'cgquota_agent_paused{instance="paused"}', values: 1x50}
      - {series: 'cgquota_agent_failing{instance="stale", part="policy"}', values: 1x50}
      - {series: 'cgquota_agent_failing{instance="cut1", part="central"}', values: 1x50}
      - {series: 'cgquota_agent_failing{instance="cut2", part="central"}', values: 1x50}
      - {series: 'cgquota_agent_unbilled_records{instance="unbilled"}', values: 2x50}
      - {series: 'cgquota_agent_clock_skew_seconds{instance="behind"}', values: -900x50}
      - {series: 'cgquota_agent_stuck_jobs{instance="stuck"}', values: 1x50}
      - {series: 'cgquota_agent_stray_cpu_seconds_total{instance="stray"}', values: 0+300x50}

    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 0m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing", instance="paused"})
        eval_time: 3h
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 4h
        exp_samples:
          - {labels: '{alertname="CgquotaExporterDown", instance="silent"}', value: 1}
          - {labels: '{alertname="CgquotaAgentDown", instance="down"}', value: 1}
          - {labels: '{alertname="CgquotaNodeTakesNoJobs", instance="unfit"}', value: 1}
          - {labels: '{alertname="CgquotaNotEnforced", instance="loose"}', value: 1}
          - {labels: '{alertname="CgquotaLeftPaused", instance="paused"}', value: 1}
          - {labels: '{alertname="CgquotaPolicyNotLoaded", instance="stale"}', value: 1}
          - {labels: '{alertname="CgquotaReportsFailing"}', value: 1}
          - {labels: '{alertname="CgquotaUsageUnbilled", instance="unbilled"}', value: 1}
          - {labels: '{alertname="CgquotaDateWrong", instance="behind"}', value: 1}
          - {labels: '{alertname="CgquotaJobStuck", instance="stuck"}', value: 1}
          - {labels: '{alertname="CgquotaStrayCPU", instance="stray"}', value: 1}

    alert_rule_test:
      - alertname: CgquotaReportsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Nodes that cannot report to central: 2. Their usage waits in their spools."
