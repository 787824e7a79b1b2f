{{- if .Values.monitoring.dashboard }}
{{- $series := include "rowcall.series" . }}
{{- /* Title, unit, and a query in which SERIES stands for the label matchers. */}}
{{- $charts := list
      (list "Oldest wait" "s" `max by (queue) (rowcall_queue_oldest_ready_seconds{SERIES})`)
      (list "Ready jobs" "short" `max by (queue) (rowcall_queue_depth{SERIES, state="ready"})`)
      (list "Jobs that succeed" "ops" `sum by (queue) (rate(rowcall_job_run_seconds_count{SERIES, outcome="succeeded"}[$__rate_interval]))`)
      (list "Failure rate" "percentunit" `sum by (queue) (rate(rowcall_job_run_seconds_count{SERIES, outcome=~"retried|failed"}[$__rate_interval])) / sum by (queue) (rate(rowcall_job_run_seconds_count{SERIES, outcome=~"retried|failed|succeeded"}[$__rate_interval]))`)
      (list "Running jobs" "short" `max by (queue) (rowcall_queue_depth{SERIES, state="running"})`)
      (list "Failed jobs" "short" `max by (queue) (rowcall_queue_depth{SERIES, state="failed"})`)
      (list "Mean wait for a start" "s" `sum by (queue) (rate(rowcall_job_wait_seconds_sum{SERIES}[$__rate_interval])) / sum by (queue) (rate(rowcall_job_wait_seconds_count{SERIES}[$__rate_interval]))`)
      (list "Mean run time" "s" `sum by (queue) (rate(rowcall_job_run_seconds_sum{SERIES}[$__rate_interval])) / sum by (queue) (rate(rowcall_job_run_seconds_count{SERIES}[$__rate_interval]))`)
      (list "Scheduled and blocked jobs" "short" `sum by (queue) (max by (queue, state) (rowcall_queue_depth{SERIES, state=~"scheduled|blocked"}))`)
      (list "Oldest snapshot" "s" `max(rowcall_snapshot_oldest_seconds{SERIES})`) }}
{{- $panels := list }}
{{- range $place, $chart := $charts }}
  {{- $query := index $chart 2 }}
  {{- $legend := ternary "{{queue}}" "age" (contains "by (queue)" $query) }}
  {{- $panels = append $panels (dict
        "id" (add1 $place)
        "type" "timeseries"
        "title" (index $chart 0)
        "gridPos" (dict "x" (mul 12 (mod $place 2)) "y" (mul 8 (div $place 2)) "w" 12 "h" 8)
        "datasource" (dict "type" "prometheus" "uid" "${datasource}")
        "fieldConfig" (dict "defaults" (dict "unit" (index $chart 1) "min" 0))
        "targets" (list (dict "refId" "A" "expr" (replace "SERIES" $series $query) "legendFormat" $legend))) }}
{{- end }}
{{- $name := print .Release.Namespace "/" .Release.Name }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ print .Release.Name "-dashboard" | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "rowcall.selector" . | nindent 4 }}
    # What the sidecar of Grafana's chart looks for.
    grafana_dashboard: "1"
data:
  rowcall-{{ .Release.Namespace }}-{{ .Release.Name }}.json: |
    {{- dict
          "uid" (print "rowcall-" (sha256sum $name | trunc 16))
          "title" (print "Rowcall: " $name)
          "schemaVersion" 39
          "refresh" "30s"
          "time" (dict "from" "now-6h" "to" "now")
          "templating" (dict "list" (list (dict "name" "datasource" "type" "datasource" "query" "prometheus")))
          "panels" $panels
        | toPrettyJson | nindent 4 }}
{{- end }}
