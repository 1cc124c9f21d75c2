# Prometheus alert rules. Scrape the admin port under the job name "shichen".
groups:
  - name: shichen
    rules:
      - alert: ShichenDown
        expr: up{job="shichen"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The daemon does not answer. Followers run on, but hear of no command.
      - alert: ShichenNotReady
        expr: shichen_ready == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The daemon is stuck, or still waits for its first report.
      - alert: ShichenNotSynced
        expr: shichen_sync_state{state="holdover"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Reports of server time have stopped, so the clock may drift.
      - alert: ShichenBrokenFile
        expr: shichen_config_errors + shichen_locale_errors > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A file on disk is broken. The next restart will refuse the config or lose the locale.
      - alert: ShichenStateNotSaved
        expr: increase(shichen_state_writes_total{result="error"}[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: The state cannot be saved, so commands and steps fail.
      - alert: ShichenClockSteps
        expr: increase(shichen_reports_total{outcome="stepped"}[1h]) > 2
        labels: { severity: warning }
        annotations:
          summary: The game server's clock jumps, or two servers that disagree are reporting.
      - alert: ShichenLimitReached
        expr: increase(shichen_refusals_total{reason!~"token|handshake"}[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A limit is reached, and peers are refused or kept waiting.
      - alert: ShichenCertificateExpires
        expr: shichen_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: A certificate expires within 14 days, or has expired.
      - alert: ShichenLogLinesDropped
        expr: increase(shichen_log_lines_dropped_total[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: Standard error is not read fast enough, so lines of the log are lost.
      - alert: ShichenCommandDisplaced
        expr: increase(shichen_displaced_commands_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: After a restore or a loss of data in NATS, a command that had been acknowledged is undone. The status names it.
      - alert: ShichenNatsAway
        expr: shichen_cluster_connected == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: NATS is away, so commands fail.
