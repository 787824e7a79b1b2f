{{/* A Deployment's selector cannot change, so any edit here breaks the upgrade of every release. */}}
{{- define "rowcall.selector" -}}
app.kubernetes.io/name: rowcall
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "rowcall.metadata" -}}
name: {{ quote .Release.Name }}
namespace: {{ quote .Release.Namespace }}
labels:
  {{- include "rowcall.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ quote .Release.Service }}
{{- end }}
