{{- /* null removes what an earlier values file set, but Helm does that itself only for the chart's defaults. */}}
{{- range $entries := list .Values.database .Values.keys .Values.env }}
  {{- range $name, $value := $entries }}
    {{- if kindIs "invalid" $value }}
      {{- $_ := unset $entries $name }}
    {{- end }}
  {{- end }}
{{- end }}
{{- with include "rowcall.faults" . }}
  {{- fail (print "Rowcall would not run with these values:" .) }}
{{- end }}
{{- $ownManagementPort := ne (int (.Values.managementPort | default .Values.port)) (int .Values.port) }}
{{- $probePort := ternary "management" "http" $ownManagementPort }}
{{- $health := print (trimSuffix "/" .Values.actuatorPath) "/health" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rowcall.metadata" . | nindent 2 }}
spec:
  replicas: {{ int64 .Values.replicas }}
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
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      # A Service named rowcall would inject ROWCALL_PORT and the like, and an unknown setting stops the start.
      enableServiceLinks: false
      # Beyond the grace: 5 s of preStop, 10 to hand jobs back, 30 for the web server to drain, 5 to exit.
      terminationGracePeriodSeconds: {{ add .Values.shutdownGraceSeconds 50 }}
      automountServiceAccountToken: {{ not (empty .Values.serviceAccountName) }}
      {{- range $field := list "serviceAccountName" "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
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
      containers:
        - name: application
          image: {{ quote .Values.image }}
          env:
            {{- include "rowcall.env" . | trim | nindent 12 }}
          ports:
            - name: http
              containerPort: {{ int .Values.port }}
            {{- if $ownManagementPort }}
            - name: management
              containerPort: {{ int .Values.managementPort }}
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
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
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
      volumes:
        - name: tmp
          emptyDir: {}
        {{- range $index, $name := .Values.secretMounts }}
        - name: secret-{{ $index }}
          secret:
            secretName: {{ quote $name }}
        {{- end }}
