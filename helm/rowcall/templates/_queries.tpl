{{/* The label matchers that pick this release's series. */}}
{{- define "rowcall.series" -}}
{{ .Values.monitoring.selector | default (printf "namespace=%q, job=%q" .Release.Namespace .Release.Name) }}
{{- end }}

{{/*
The jobs that more replicas would help with. Every replica reports the same depths, so each is taken once, by max.
A depth is NaN while it is not known, which ">= 0" turns into no answer.
*/}}
{{- define "rowcall.backlog" -}}
{{- $queues := join "|" .Values.autoscaling.queues | replace "." "[.]" | replace "*" ".*" }}
{{- $series := printf "%s, queue=~%q" (include "rowcall.series" .) $queues -}}
sum(max by (queue, state) (rowcall_queue_depth{ {{- $series }}, state=~"ready|running"} >= 0)
{{- "" }} * on (queue) group_left () (1 - max by (queue) (rowcall_queue_paused{ {{- $series }}} >= 0)))
{{- end }}

{{/*
A queue's gauge as it was last known, for up to five minutes. Without that, one scrape that met a lock or a rollout would
resolve an alert and restart its wait. Takes the root context, the meter, and any further matchers.
*/}}
{{- define "rowcall.lastKnown" -}}
{{- $matchers := prepend (slice . 2) (include "rowcall.series" (first .)) | join ", " -}}
last_over_time((max by (queue) ({{ index . 1 }}{ {{- $matchers }}}) >= 0)[5m:15s])
{{- end }}

{{- define "rowcall.monitoringLabels" }}
{{- with .Values.monitoring.labels }}
  {{- toYaml . | nindent 4 }}
{{- end }}
{{- end }}
