# For `promtool test rules`: all is well for an hour, and then everything fails.
rule_files: [../../packaging/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="shichen"}', values: 1x60 0x60 }
      - { series: 'shichen_ready', values: 1x60 0x60 }
      - { series: 'shichen_sync_state{state="holdover"}', values: 0x60 1x60 }
      - { series: 'shichen_locale_errors', values: 0x60 1x60 }
      - { series: 'shichen_state_writes_total{result="error"}', values: 0x60 1+1x60 }
      - { series: 'shichen_reports_total{outcome="stepped"}', values: 1x60 2+1x60 }
      - { series: 'shichen_refusals_total{reason="large_reads"}', values: 0x60 1+1x60 }
      - { series: 'shichen_certificate_expiry_timestamp_seconds', values: 1213500x120 }
      - { series: 'shichen_log_lines_dropped_total', values: 0x60 1+1x60 }
      - { series: 'shichen_cluster_connected', values: 1x60 0x60 }
      - { series: 'shichen_config_errors', values: 0x120 }
      - { series: 'shichen_world_overridden', values: 1x120 }
      - { series: 'shichen_displaced_commands_total', values: 0x60 1x60 }
      - { series: 'shichen_refusals_total{reason="token"}', values: 0+1x120 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 59m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - { labels: '{alertname="ShichenDown"}', value: 1 }
          - { labels: '{alertname="ShichenNotReady"}', value: 1 }
          - { labels: '{alertname="ShichenNotSynced"}', value: 1 }
          - { labels: '{alertname="ShichenBrokenFile"}', value: 1 }
          - { labels: '{alertname="ShichenStateNotSaved"}', value: 1 }
          - { labels: '{alertname="ShichenClockSteps"}', value: 1 }
          - { labels: '{alertname="ShichenLimitReached"}', value: 1 }
          - { labels: '{alertname="ShichenCertificateExpires"}', value: 1 }
          - { labels: '{alertname="ShichenLogLinesDropped"}', value: 1 }
          - { labels: '{alertname="ShichenCommandDisplaced"}', value: 1 }
          - { labels: '{alertname="ShichenNatsAway"}', value: 1 }
