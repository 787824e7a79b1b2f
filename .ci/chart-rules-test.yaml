# For promtool, on the rules of the release "shop". An entry with no exp_alerts expects none.
rule_files: [rules.json]
tests:
  - name: the backlog counts each depth once, of this release's queues that are not paused
    interval: 1m
    input_series:
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="payments", state="ready"}', values: 100x3 NaN}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="b", queue="payments", state="ready"}', values: 100x3 NaN}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="payments", state="running"}', values: 7x3 NaN}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="b", queue="payments", state="running"}', values: 7x3 NaN}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="payments", state="scheduled"}', values: 900x3 NaN}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="payments"}', values: 0x3 NaN}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="b", queue="payments"}', values: 0x3 NaN}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="billing.a", state="ready"}', values: 20x3 NaN}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="b", queue="billing.a", state="ready"}', values: NaN NaN NaN NaN NaN}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="billing.a"}', values: 0x3 NaN}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="billing.paused", state="ready"}', values: 5000x3 NaN}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="billing.paused"}', values: 1x3 NaN}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="billingXother", state="ready"}', values: 3000x4}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="billingXother"}', values: 0x4}
    promql_expr_test:
      - expr: rowcall_backlog
        eval_time: 2m
        exp_samples: [{labels: 'rowcall_backlog{namespace="restricted", release="shop"}', value: 127}]
      - {expr: rowcall_backlog, eval_time: 4m, exp_samples: []}

  - name: a waiting job fires one alert, by its reason, and none while its queue is paused
    interval: 1m
    input_series:
      - {series: 'rowcall_queue_oldest_ready_seconds{namespace="restricted", job="shop", pod="a", queue="slow"}', values: 0+60x20}
      - {series: 'rowcall_queue_oldest_ready_seconds{namespace="restricted", job="shop", pod="b", queue="slow"}', values: 0+60x20}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="slow", state="ready"}', values: 3x20}
      - {series: 'rowcall_queue_served{namespace="restricted", job="shop", pod="a", queue="slow"}', values: 1x20}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="slow"}', values: 0x20}
      - {series: 'rowcall_queue_oldest_ready_seconds{namespace="restricted", job="shop", pod="a", queue="lost"}', values: 0+60x20}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="lost", state="ready"}', values: 3x20}
      - {series: 'rowcall_queue_served{namespace="restricted", job="shop", pod="a", queue="lost"}', values: 0x20}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="lost"}', values: 0x20}
      - {series: 'rowcall_queue_oldest_ready_seconds{namespace="restricted", job="shop", pod="a", queue="paused"}', values: 0+60x20}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="paused", state="ready"}', values: 3x20}
      - {series: 'rowcall_queue_served{namespace="restricted", job="shop", pod="a", queue="paused"}', values: 0x20}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="paused"}', values: 1x20}
      - {series: 'rowcall_queue_oldest_ready_seconds{namespace="restricted", job="shop", pod="a", queue="resting"}', values: 0+60x20}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="resting", state="ready"}', values: 3x20}
      - {series: 'rowcall_queue_served{namespace="restricted", job="shop", pod="a", queue="resting"}', values: 1x20}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="resting"}', values: 1x20}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="empty", state="ready"}', values: 0x20}
      - {series: 'rowcall_queue_served{namespace="restricted", job="shop", pod="a", queue="empty"}', values: 0x20}
    alert_rule_test:
      - eval_time: 7m
        alertname: RowcallJobsWaitTooLong
      - eval_time: 8m
        alertname: RowcallJobsWaitTooLong
        exp_alerts:
          - exp_labels: {severity: warning, queue: slow, namespace: restricted, release: shop}
            exp_annotations: {summary: "A job on slow has been ready for 8m 0s"}
      - eval_time: 4m
        alertname: RowcallQueueNotServed
      - eval_time: 5m
        alertname: RowcallQueueNotServed
        exp_alerts:
          - exp_labels: {severity: critical, queue: lost, namespace: restricted, release: shop}
            exp_annotations: {summary: "No worker or consumer serves lost, which has jobs ready"}

  - name: the failure rate is the whole fleet's, and leaves out snoozes
    interval: 1m
    input_series:
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="a", queue="bad", outcome="retried"}', values: 0+30x20}
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="b", queue="bad", outcome="succeeded"}', values: 0+70x20}
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="a", queue="bad", outcome="snoozed"}', values: 0+900x20}
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="a", queue="good", outcome="failed"}', values: 0+10x20}
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="b", queue="good", outcome="succeeded"}', values: 0+90x20}
    alert_rule_test:
      - eval_time: 9m
        alertname: RowcallAttemptsFail
      - eval_time: 15m
        alertname: RowcallAttemptsFail
        exp_alerts:
          - exp_labels: {severity: warning, queue: bad, namespace: restricted, release: shop}
            exp_annotations: {summary: "On bad, 30% of the attempts fail"}

  - name: an old snapshot, and then an outage
    interval: 1m
    input_series:
      - {series: 'rowcall_snapshot_oldest_seconds{namespace="restricted", job="shop", pod="a"}', values: 1500+60x10 NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'rowcall_snapshot_oldest_seconds{namespace="restricted", job="shop", pod="b"}', values: 1500+60x10 NaN NaN NaN NaN NaN NaN NaN}
    alert_rule_test:
      - eval_time: 7m
        alertname: RowcallOldSnapshot
      - eval_time: 10m
        alertname: RowcallOldSnapshot
        exp_alerts:
          - exp_labels: {severity: warning, namespace: restricted, release: shop}
            exp_annotations: {summary: "A long transaction has held back cleanup for 35m 0s"}
      - eval_time: 15m
        alertname: RowcallNotReporting
      - eval_time: 16m
        alertname: RowcallNotReporting
        exp_alerts:
          - exp_labels: {severity: critical, namespace: restricted, release: shop}
            exp_annotations: {summary: "No replica reports, or none can reach the database, so the other alerts cannot fire"}
