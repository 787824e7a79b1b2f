{{- $records := eq .Values.autoscaling.kind "hpa" }}
{{- if or .Values.monitoring.alerts $records }}
{{- $series := include "rowcall.series" . }}
{{- $origin := printf "namespace: %q, release: %q" .Release.Namespace .Release.Name }}
{{- $queue := "{{ $labels.queue }}" }}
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
            max by (queue) (rowcall_queue_oldest_ready_seconds{ {{- $series }}}) > {{ int .Values.monitoring.oldestWaitSeconds }}
            unless max by (queue) (rowcall_queue_paused{ {{- $series }}}) == 1
            unless max by (queue) (rowcall_queue_served{ {{- $series }}}) == 0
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
        - alert: RowcallQueueNotServed
          expr: |
            max by (queue) (rowcall_queue_depth{ {{- $series }}, state="ready"}) > 0
            and max by (queue) (rowcall_queue_served{ {{- $series }}}) == 0
            unless max by (queue) (rowcall_queue_paused{ {{- $series }}}) == 1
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
        - alert: RowcallNotReporting
          expr: |
            absent(max(rowcall_snapshot_oldest_seconds{ {{- $series }}}) >= 0)
          for: 5m
          labels: {severity: critical, {{ $origin }}}
          annotations:
            summary: No replica reports, or none can reach the database, so the other alerts cannot fire
        {{- end }}
{{- end }}
