# For `promtool test rules`.
rule_files: [../../units/alerts-central.yml]
tests:
  - name: a well pool with a few holds, and a node that is away for a while
    interval: 1m
    input_series:
      - {series: 'up{job="cgquota-central", instance="a"}', values: 1x30 0 0 1x90}
      - {series: 'cgquota_central_policy_broken{job="cgquota-central", instance="a"}', values: 0x120}
      - {series: 'cgquota_central_nodes{job="cgquota-central", instance="a", state="ok"}', values: 99x120}
      - {series: 'cgquota_central_nodes{job="cgquota-central", instance="a", state="silent"}', values: 1x40 0x80}
      - {series: 'cgquota_central_set_aside_records{job="cgquota-central", instance="a"}', values: 7x120}
      - {series: 'cgquota_central_feed_up{job="cgquota-central", instance="a"}', values: 1x120}
      - {series: 'cgquota_central_feed_troubled{job="cgquota-central", instance="a"}', values: 0x120}
      - {series: 'cgquota_central_running_jobs{job="cgquota-central", instance="a"}', values: 1000x120}
      - {series: 'cgquota_central_recent_holds{job="cgquota-central", instance="a", cause="runtime_limit", mode="enforce"}', values: 60x120}
      - {series: 'cgquota_central_recent_holds{job="cgquota-central", instance="a", cause="runtime_limit", mode="observe"}', values: 900x120}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: everything is wrong, and two centrals say so
    interval: 1m
    input_series:
      - {series: 'up{job="cgquota-central", instance="c"}', values: 0x120}
      - {series: 'cgquota_central_policy_broken{job="cgquota-central", instance="a"}', values: 1x120}
      - {series: 'cgquota_central_clock_skew_seconds{job="cgquota-central", instance="a"}', values: 900x120}
      - {series: 'cgquota_central_nodes{job="cgquota-central", instance="a", state="ok"}', values: 70x120}
      - {series: 'cgquota_central_nodes{job="cgquota-central", instance="b", state="ok"}', values: 70x120}
      - {series: 'cgquota_central_nodes{job="cgquota-central", instance="a", state="silent"}', values: 30x120}
      - {series: 'cgquota_central_nodes{job="cgquota-central", instance="b", state="silent"}', values: 30x120}
      - {series: 'cgquota_central_set_aside_records{job="cgquota-central", instance="a"}', values: 7x90 9x30}
      - {series: 'cgquota_central_feed_up{job="cgquota-central", instance="a"}', values: 0x120}
      - {series: 'cgquota_central_feed_troubled{job="cgquota-central", instance="a"}', values: 0x120}
      - {series: 'cgquota_central_running_jobs{job="cgquota-central", instance="a"}', values: 1000x120}
      - {series: 'cgquota_central_recent_holds{job="cgquota-central", instance="a", cause="runtime_limit", mode="enforce"}', values: 60x120}
      - {series: 'cgquota_central_recent_holds{job="cgquota-central", instance="a", cause="refused", mode="enforce"}', values: 20x120}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="CgquotaCentralDown"}', value: 1}
          - {labels: '{alertname="CgquotaPolicyBroken"}', value: 1}
          - {labels: '{alertname="CgquotaCentralDateWrong"}', value: 1}
          - {labels: '{alertname="CgquotaPoolSilent"}', value: 1}
          - {labels: '{alertname="CgquotaNodesUnwell"}', value: 1}
          - {labels: '{alertname="CgquotaRecordsSetAside"}', value: 1}
          - {labels: '{alertname="CgquotaFeedFailing"}', value: 1}
          - {labels: '{alertname="CgquotaManyHolds"}', value: 1}
    alert_rule_test:
      - alertname: CgquotaNodesUnwell
        eval_time: 2h
        exp_alerts:
          - exp_labels: {job: cgquota-central, state: silent, severity: warning}
            exp_annotations: {summary: '30 nodes are in the state "silent". Run: cgquota nodes --unwell'}
