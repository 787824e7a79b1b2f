{{/* A container's environment, from the root context and its own variables. Rowcall refuses to start on a ROWCALL_ variable that it does not know. */}}
{{- define "rowcall.env" }}
{{- $own := last . }}
{{- with first . }}
{{- $env := dict
      "SERVER_PORT" .Values.port
      "ROWCALL_WORKER_SHUTDOWNGRACE" (printf "%ds" (int64 .Values.shutdownGraceSeconds))
      "MANAGEMENT_ENDPOINT_HEALTH_PROBES_ENABLED" true
      "MANAGEMENT_ENDPOINT_HEALTH_GROUP_LIVENESS_INCLUDE" "livenessState,rowcallLiveness"
      "MANAGEMENT_ENDPOINT_HEALTH_GROUP_READINESS_INCLUDE" "readinessState,rowcallReadiness" }}
{{- with include "rowcall.chosenPort" . | default .Values.managementPort }}
  {{- $_ := set $env "MANAGEMENT_SERVER_PORT" (int .) }}
{{- end }}
{{- range $name, $value := .Values.database }}
  {{- if $value }}
    {{- $_ := set $env (printf "SPRING_DATASOURCE_%s" (upper $name)) $value }}
  {{- end }}
{{- end }}
{{- range $name, $key := .Values.keys }}
  {{- $prefix := printf "ROWCALL_HTTP_KEYS_%s_" (upper $name) }}
  {{- $_ := set $env "ROWCALL_HTTP_ENABLED" true }}
  {{- $_ := set $env (print $prefix "SECRET") $key.secret }}
  {{- $_ := set $env (print $prefix "SCOPES") (join "," $key.scopes) }}
  {{- with $key.queues }}
    {{- $_ := set $env (print $prefix "QUEUES") (join "," .) }}
  {{- end }}
{{- end }}
{{- range $variables := list .Values.env $own }}
  {{- range $name, $value := $variables }}
    {{- $_ := set $env $name $value }}
  {{- end }}
{{- end }}
{{- if and (include "rowcall.chosenPort" .) (ne (trimSuffix "/" .Values.actuatorPath) "/actuator") }}
  {{- /* actuatorPath may begin with the API's context path, which does not apply on another port. */}}
  {{- range $name := keys $env }}
    {{- if has ($name | upper | replace "_" "") (list "MANAGEMENTENDPOINTSWEBBASEPATH" "MANAGEMENTSERVERBASEPATH") }}
      {{- $_ := unset $env $name }}
    {{- end }}
  {{- end }}
  {{- $_ := set $env "MANAGEMENT_ENDPOINTS_WEB_BASEPATH" .Values.actuatorPath }}
{{- end }}

{{- range $name, $value := $env }}
- name: {{ quote $name }}
  {{- if kindIs "map" $value }}
  valueFrom:
    secretKeyRef:
      name: {{ quote $value.secretName }}
      key: {{ quote $value.key }}
  {{- else if kindIs "string" $value }}
  {{- /* The kubelet would expand $(NAME), and turn $$ into $. */}}
  value: {{ $value | replace "$" "$$" | quote }}
  {{- else }}
  {{- /* Without toJson, 10000000 would become 1e+07. */}}
  value: {{ $value | toJson | quote }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
