{{- with .Values.autoscaling }}
{{- if eq .kind "keda" }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "rowcall.metadata" $ | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ quote $.Release.Name }}
  minReplicaCount: {{ int .minReplicas }}
  maxReplicaCount: {{ int .maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ quote .prometheusUrl }}
        query: {{ include "rowcall.backlog" $ | quote }}
        threshold: {{ int .jobsPerReplica | quote }}
        # No answer must hold the replicas as they are, and not count as an empty backlog.
        ignoreNullValues: "false"
{{- else if eq .kind "hpa" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "rowcall.metadata" $ | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ quote $.Release.Name }}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    - type: External
      external:
        metric:
          name: rowcall_backlog
          selector:
            matchLabels:
              release: {{ quote $.Release.Name }}
        target:
          type: AverageValue
          averageValue: {{ int .jobsPerReplica | quote }}
{{- end }}
{{- end }}
