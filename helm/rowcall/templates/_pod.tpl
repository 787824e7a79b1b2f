{{/* What the Deployment and the migration Job share, in the pod and in its container. */}}
{{- define "rowcall.pod" -}}
# A Service named rowcall would inject ROWCALL_PORT and the like, and an unknown setting stops the start.
enableServiceLinks: false
automountServiceAccountToken: {{ not (empty .Values.serviceAccountName) }}
{{- range $field := list "serviceAccountName" "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with get $.Values $field }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  {{- with .Values.runAsUser }}
  runAsUser: {{ int64 . }}
  runAsGroup: {{ int64 . }}
  {{- end }}
  seccompProfile:
    type: RuntimeDefault
volumes:
  - name: tmp
    emptyDir: {}
  {{- range $index, $name := .Values.secretMounts }}
  - name: secret-{{ $index }}
    secret:
      secretName: {{ quote $name }}
  {{- end }}
{{- end }}

{{- define "rowcall.container" -}}
image: {{ quote .Values.image }}
{{- with .Values.resources }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
volumeMounts:
  # Tomcat does not start without a writable temporary directory.
  - name: tmp
    mountPath: /tmp
  {{- range $index, $name := .Values.secretMounts }}
  - name: secret-{{ $index }}
    mountPath: {{ print "/secrets/" $name | quote }}
    readOnly: true
  {{- end }}
{{- end }}

{{/*
The port that the chart gives Actuator unasked, if it does. On the API's port, the service shows its meters only for a key,
which Prometheus lacks. A host's own rules decide that, so a host gets none.
*/}}
{{- define "rowcall.chosenPort" -}}
{{- with .Values }}
  {{- $isScrapedWithoutKey := and (eq (int .managementPort) (int .port)) .monitoring.serviceMonitor }}
  {{- if and (eq .application "service") (or (not .managementPort) $isScrapedWithoutKey) }}
    {{- ternary 8082 8081 (eq (int .port) 8081) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The number of the port that Actuator answers on. */}}
{{- define "rowcall.managementPort" -}}
{{ include "rowcall.chosenPort" . | default .Values.managementPort | default .Values.port | int }}
{{- end }}

{{/* The name of that port in the container. */}}
{{- define "rowcall.actuatorPort" -}}
{{ ternary "http" "management" (eq (int (include "rowcall.managementPort" .)) (int .Values.port)) }}
{{- end }}
