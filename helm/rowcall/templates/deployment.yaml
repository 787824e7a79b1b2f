{{- include "rowcall.check" . }}
{{- $probePort := include "rowcall.actuatorPort" . }}
{{- $health := print (trimSuffix "/" .Values.actuatorPath) "/health" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rowcall.metadata" . | nindent 2 }}
spec:
  {{- /* With an autoscaler, each upgrade would undo what it has decided. */}}
  {{- if eq .Values.autoscaling.kind "none" }}
  replicas: {{ int64 .Values.replicas }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      # A version that cannot start must not take a working replica away.
      maxUnavailable: 0
      maxSurge: 25%
  selector:
    matchLabels:
      {{- include "rowcall.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "rowcall.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.podAnnotations }}
      {{- /* A scrape by annotation follows Actuator to the port that the chart has chosen. */}}
      {{- $scrapesTheApi := eq (get . "prometheus.io/port") (toString (int $.Values.port)) }}
      {{- $moved := ternary (dict "prometheus.io/port" (include "rowcall.chosenPort" $)) dict $scrapesTheApi }}
      annotations: {{- merge $moved . | toYaml | nindent 8 }}
      {{- end }}
    spec:
      # Beyond the grace: 5 s of preStop, 10 to hand jobs back, 30 for the web server to drain, 5 to exit.
      terminationGracePeriodSeconds: {{ add .Values.shutdownGraceSeconds 50 }}
      {{- include "rowcall.pod" . | nindent 6 }}
      # A preference, so that a cluster of one node and a rollout's extra pod are never blocked. Zones are not named:
      # the scheduler would then drop the whole preference on nodes that have no zone.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "rowcall.selector" . | nindent 14 }}
          # Or the pods that a rollout is about to end would push the new ones together.
          matchLabelKeys: [pod-template-hash]
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: application
          {{- include "rowcall.container" . | nindent 10 }}
          env:
            {{- include "rowcall.env" (list . (ternary (dict "ROWCALL_MIGRATION_ENABLED" false) dict .Values.migration.job)) | trim | nindent 12 }}
          ports:
            - name: http
              containerPort: {{ int .Values.port }}
            {{- if eq $probePort "management" }}
            - name: management
              containerPort: {{ include "rowcall.managementPort" . }}
            {{- end }}
          # Five minutes, so that a slow start or a migration is not killed half-way.
          startupProbe:
            httpGet:
              path: {{ print $health "/liveness" | quote }}
              port: {{ $probePort }}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          # A restart costs every running job an attempt, so one long pause must not cause it.
          livenessProbe:
            httpGet:
              path: {{ print $health "/liveness" | quote }}
              port: {{ $probePort }}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # While the database is away, the answer takes up to 4 s.
          readinessProbe:
            httpGet:
              path: {{ print $health "/readiness" | quote }}
              port: {{ $probePort }}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          {{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
          # Requests still arrive until every node has seen the pod leave the Service.
          lifecycle:
            preStop:
              sleep:
                seconds: 5
          {{- end }}
