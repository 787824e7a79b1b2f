apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "rowcall.metadata" . | nindent 2 }}
spec:
  # minAvailable would block every drain at one replica.
  maxUnavailable: 1
  # While the database is away no pod is ready, which would block drains too.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "rowcall.selector" . | nindent 6 }}
