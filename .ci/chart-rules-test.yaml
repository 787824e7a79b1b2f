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

  - name: a new failure fires for a while, whether or not the depth shows it, and old ones do not
    interval: 1m
    input_series:
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="a", queue="unkept", outcome="failed"}', values: 0x29 1x30}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="unkept", state="failed"}', values: 0x60}
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="a", queue="capped", outcome="failed"}', values: 7x29 8x30}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="capped", state="failed"}', values: 100000x60}
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="a", queue="first", outcome="failed"}', values: _x30 1x30}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="unscraped", state="failed"}', values: 2x29 3x30}
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="a", queue="old", outcome="failed"}', values: 5x60}
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="a", queue="old", outcome="retried"}', values: 0+9x60}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="old", state="failed"}', values: 5x27 NaN NaN 5 4x30}
      - {series: 'rowcall_job_run_seconds_count{namespace="restricted", job="shop", pod="a", queue="restarted", outcome="failed"}', values: 5x29 0x30}
    alert_rule_test:
      - eval_time: 29m
        alertname: RowcallJobsFailed
      - eval_time: 31m
        alertname: RowcallJobsFailed
        exp_alerts:
          - exp_labels: {severity: warning, queue: unkept, namespace: restricted, release: shop}
            exp_annotations: {summary: "In the last 15 minutes, jobs on unkept have failed and will not be tried again"}
          - exp_labels: {severity: warning, queue: capped, namespace: restricted, release: shop}
            exp_annotations: {summary: "In the last 15 minutes, jobs on capped have failed and will not be tried again"}
          - exp_labels: {severity: warning, queue: first, namespace: restricted, release: shop}
            exp_annotations: {summary: "In the last 15 minutes, jobs on first have failed and will not be tried again"}
          - exp_labels: {severity: warning, queue: unscraped, namespace: restricted, release: shop}
            exp_annotations: {summary: "In the last 15 minutes, jobs on unscraped have failed and will not be tried again"}
      - eval_time: 47m
        alertname: RowcallJobsFailed

  - name: held groups fire once for all replicas, and go on while they are not known
    interval: 1m
    input_series:
      - {series: 'rowcall_queue_held_groups{namespace="restricted", job="shop", pod="a", queue="held"}', values: 2x6 NaN NaN 2 0}
      - {series: 'rowcall_queue_held_groups{namespace="restricted", job="shop", pod="b", queue="held"}', values: 2x6 NaN NaN 2 0}
      - {series: 'rowcall_queue_held_groups{namespace="restricted", job="shop", pod="a", queue="retried"}', values: 1x2 0x8}
    alert_rule_test:
      - eval_time: 4m
        alertname: RowcallGroupsHeld
      - eval_time: 8m
        alertname: RowcallGroupsHeld
        exp_alerts:
          - exp_labels: {severity: warning, queue: held, namespace: restricted, release: shop}
            exp_annotations: {summary: "On held, failed jobs hold 2 of the groups"}
      - eval_time: 10m
        alertname: RowcallGroupsHeld

  - name: abandoned handlers name their pod, unless they soon return
    interval: 1m
    input_series:
      - {series: 'rowcall_worker_abandoned{namespace="restricted", job="shop", pod="a"}', values: 3x10}
      - {series: 'rowcall_worker_abandoned{namespace="restricted", job="shop", pod="b"}', values: 1x2 0x8}
    alert_rule_test:
      - eval_time: 4m
        alertname: RowcallHandlersAbandoned
      - eval_time: 5m
        alertname: RowcallHandlersAbandoned
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, pod: a, namespace: restricted, release: shop}
            exp_annotations: {summary: "In a, handlers that ignore their interrupt take up 3 of the slots"}

  - name: a pause fires after an hour, across a lock and a rollout
    interval: 1m
    input_series:
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="forgotten"}', values: 1x20 NaN NaN 1x10 stale}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="b", queue="forgotten"}', values: _x36 1x30}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="resumed"}', values: 1x50 0x15}
    alert_rule_test:
      - eval_time: 59m
        alertname: RowcallQueuePaused
      - eval_time: 60m
        alertname: RowcallQueuePaused
        exp_alerts:
          - exp_labels: {severity: warning, queue: forgotten, namespace: restricted, release: shop}
            exp_annotations: {summary: "The queue forgotten is still paused"}

  - name: depths that nobody knows fire an alert of their own, and in an outage only the outage does
    interval: 1m
    input_series:
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="q", state="ready"}', values: 1 NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="b", queue="q", state="ready"}', values: 1x3 NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'rowcall_snapshot_oldest_seconds{namespace="restricted", job="shop", pod="a"}', values: 0x10 NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN}
    alert_rule_test:
      - eval_time: 8m
        alertname: RowcallDepthsUnknown
      - eval_time: 9m
        alertname: RowcallDepthsUnknown
        exp_alerts:
          - exp_labels: {severity: critical, namespace: restricted, release: shop}
            exp_annotations: {summary: "No replica can count the jobs, so the alerts on queues cannot fire and the autoscaler stands still"}
      - eval_time: 20m
        alertname: RowcallDepthsUnknown

  - name: depths that are known only now and then still fire their alerts
    interval: 1m
    input_series:
      - {series: 'rowcall_queue_depth{namespace="restricted", job="shop", pod="a", queue="q", state="ready"}', values: 3 NaN NaN 3 NaN NaN}
      - {series: 'rowcall_queue_served{namespace="restricted", job="shop", pod="a", queue="q"}', values: 0 NaN NaN 0 NaN NaN}
      - {series: 'rowcall_queue_paused{namespace="restricted", job="shop", pod="a", queue="q"}', values: 0 NaN NaN 0 NaN NaN}
    alert_rule_test:
      - eval_time: 5m
        alertname: RowcallQueueNotServed
        exp_alerts:
          - exp_labels: {severity: critical, queue: q, namespace: restricted, release: shop}
            exp_annotations: {summary: "No worker or consumer serves q, which has jobs ready"}
