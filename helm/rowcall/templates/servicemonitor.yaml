{{- if .Values.monitoring.serviceMonitor }}
# A Service of its own, so that the management port stays out of the one that an Ingress may point to.
apiVersion: v1
kind: Service
metadata:
  name: {{ print .Release.Name "-metrics" | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "rowcall.selector" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector:
    {{- include "rowcall.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ include "rowcall.managementPort" . }}
      targetPort: {{ include "rowcall.actuatorPort" . }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "rowcall.metadata" . | nindent 2 }}
  {{- include "rowcall.monitoringLabels" . }}
spec:
  jobLabel: app.kubernetes.io/instance
  selector:
    matchLabels:
      {{- include "rowcall.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      path: {{ print (trimSuffix "/" .Values.actuatorPath) "/prometheus" | quote }}
      interval: 15s
{{- end }}
