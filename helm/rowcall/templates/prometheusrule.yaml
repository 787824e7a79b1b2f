{{- $records := eq .Values.autoscaling.kind "hpa" }}
{{- if or .Values.monitoring.alerts $records }}
{{- $series := include "rowcall.series" . }}
{{- $origin := printf "namespace: %q, release: %q" .Release.Namespace .Release.Name }}
{{- $queue := "{{ $labels.queue }}" }}
{{- $paused := include "rowcall.lastKnown" (list . "rowcall_queue_paused") }}
{{- $served := include "rowcall.lastKnown" (list . "rowcall_queue_served") }}
{{- $failedJobs := include "rowcall.lastKnown" (list . "rowcall_queue_depth" `state="failed"`) }}
{{- $failures := printf `rowcall_job_run_seconds_count{%s, outcome="failed"}` $series }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "rowcall.metadata" . | nindent 2 }}
  {{- include "rowcall.monitoringLabels" . }}
spec:
  groups:
    - name: rowcall
      rules:
        {{- if $records }}
        - record: rowcall_backlog
          expr: {{ include "rowcall.backlog" . | quote }}
          labels: { {{- $origin -}} }
        {{- end }}
        {{- if .Values.monitoring.alerts }}
        {{- /* Every replica reports the same gauges, so they take max. Each counts its own attempts, so those take sum. */}}
        - alert: RowcallJobsWaitTooLong
          expr: |
            {{ include "rowcall.lastKnown" (list . "rowcall_queue_oldest_ready_seconds") }} > {{ int .Values.monitoring.oldestWaitSeconds }}
            unless {{ $paused }} == 1
            unless {{ $served }} == 0
          for: 2m
          labels: {severity: warning, {{ $origin }}}
          annotations:
            summary: A job on {{ $queue }} has been ready for {{ "{{ $value | humanizeDuration }}" }}
        - alert: RowcallAttemptsFail
          expr: |
            sum by (queue) (rate(rowcall_job_run_seconds_count{ {{- $series }}, outcome=~"retried|failed"}[5m]))
            / sum by (queue) (rate(rowcall_job_run_seconds_count{ {{- $series }}, outcome=~"retried|failed|succeeded"}[5m]))
            > {{ int .Values.monitoring.failurePercent }} / 100
          for: 10m
          labels: {severity: warning, {{ $origin }}}
          annotations:
            summary: On {{ $queue }}, {{ "{{ $value | humanizePercentage }}" }} of the attempts fail
        - alert: RowcallJobsFailed
          expr: |
            # The replicas' counts do not depend on what the queue keeps, or on the depth's cap.
            sum by (queue) (increase({{ $failures }}[15m])) > 0
            # A count that is above zero at its first scrape shows no increase.
            or sum by (queue) ({{ $failures }} > 0 unless last_over_time({{ $failures }}[1h] offset 15m))
            # A replica may have died before it was scraped.
            or {{ $failedJobs }} > {{ trimSuffix ")" $failedJobs }} offset 15m)
          labels: {severity: warning, {{ $origin }}}
          annotations:
            summary: In the last 15 minutes, jobs on {{ $queue }} have failed and will not be tried again
        - alert: RowcallGroupsHeld
          expr: |
            {{ include "rowcall.lastKnown" (list . "rowcall_queue_held_groups") }} > 0
          for: 5m
          labels: {severity: warning, {{ $origin }}}
          annotations:
            summary: On {{ $queue }}, failed jobs hold {{ "{{ $value }}" }} of the groups
        - alert: RowcallHandlersAbandoned
          expr: |
            rowcall_worker_abandoned{ {{- $series }}} > 0
          for: 5m
          labels: {severity: warning, {{ $origin }}}
          annotations:
            summary: In {{ "{{ or $labels.pod $labels.instance }}" }}, handlers that ignore their interrupt take up {{ "{{ $value }}" }} of the slots
        - alert: RowcallQueuePaused
          expr: |
            {{ $paused }} == 1
          for: {{ .Values.monitoring.pauseSeconds | default 3600 | int }}s
          labels: {severity: warning, {{ $origin }}}
          annotations:
            summary: The queue {{ $queue }} is still paused
        - alert: RowcallQueueNotServed
          expr: |
            {{ include "rowcall.lastKnown" (list . "rowcall_queue_depth" `state="ready"`) }} > 0
            and {{ $served }} == 0
            unless {{ $paused }} == 1
          for: 5m
          labels: {severity: critical, {{ $origin }}}
          annotations:
            summary: No worker or consumer serves {{ $queue }}, which has jobs ready
        - alert: RowcallOldSnapshot
          expr: |
            max(rowcall_snapshot_oldest_seconds{ {{- $series }}}) > {{ int .Values.monitoring.snapshotSeconds }}
          for: 2m
          labels: {severity: warning, {{ $origin }}}
          annotations:
            summary: A long transaction has held back cleanup for {{ "{{ $value | humanizeDuration }}" }}
        - alert: RowcallDepthsUnknown
          expr: |
            (count(rowcall_queue_depth{ {{- $series }}}) unless count(rowcall_queue_depth{ {{- $series }}} >= 0))
            # Otherwise the next alert says it.
            and count(rowcall_snapshot_oldest_seconds{ {{- $series }}} >= 0)
          for: 5m
          labels: {severity: critical, {{ $origin }}}
          annotations:
            summary: No replica can count the jobs, so the alerts on queues cannot fire and the autoscaler stands still
        - alert: RowcallNotReporting
          expr: |
            absent(max(rowcall_snapshot_oldest_seconds{ {{- $series }}}) >= 0)
          for: 5m
          labels: {severity: critical, {{ $origin }}}
          annotations:
            summary: No replica reports, or none can reach the database, so the other alerts cannot fire
        {{- end }}
{{- end }}
