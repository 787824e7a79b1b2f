{{- if .Values.migration.job }}
{{- include "rowcall.check" . }}
{{- /* Spring exits once all beans are made, before it serves a request or runs a job. */}}
{{- $own := dict "JDK_JAVA_OPTIONS" "-Dspring.context.exit=onRefresh" "ROWCALL_MIGRATION_ENABLED" true }}
{{- range $name := list "username" "password" }}
  {{- with get $.Values.migration $name }}
    {{- $_ := set $own (print "ROWCALL_MIGRATION_" (upper $name)) . }}
  {{- end }}
{{- end }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ print .Release.Name "-migration" | quote }}
  namespace: {{ quote .Release.Namespace }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    # A Job that has failed stays, for its log.
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  template:
    metadata:
      # Not the Deployment's labels, or the Service and the disruption budget would count this pod.
      labels:
        app.kubernetes.io/name: rowcall-migration
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      restartPolicy: Never
      {{- include "rowcall.pod" . | nindent 6 }}
      {{- /* Not the rules about other pods, which could leave no node for it beside the replicas. */}}
      {{- with (.Values.affinity | default dict).nodeAffinity }}
      affinity:
        nodeAffinity: {{- toYaml . | nindent 10 }}
      {{- end }}
      containers:
        - name: migration
          {{- include "rowcall.container" . | nindent 10 }}
          env:
            {{- include "rowcall.env" (list . $own) | trim | nindent 12 }}
{{- end }}
