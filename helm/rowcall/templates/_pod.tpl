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

{{/* The name of the container's port that Actuator answers on. */}}
{{- define "rowcall.actuatorPort" -}}
{{ ternary "http" "management" (eq (int (.Values.managementPort | default .Values.port)) (int .Values.port)) }}
{{- end }}
