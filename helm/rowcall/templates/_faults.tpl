{{/* Each template that reads the environment calls this first, because Helm renders them in no useful order. */}}
{{- define "rowcall.check" }}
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
{{- end }}

{{/* One line for each reason why these values would not give a pod that starts and becomes ready. */}}
{{- define "rowcall.faults" }}

{{- if not (regexMatch "^[a-z]([a-z0-9-]*[a-z0-9])?$" .Release.Name) }}
- The release name '{{ .Release.Name }}' cannot name a Service. Start it with a letter, and use no dots.
{{- end }}

{{- if not .Values.image }}
- image is not set, and none is published. Build and push one, and give its name with the tag.
{{- end }}

{{- $url := get (.Values.database | default dict) "url" }}
{{- if not $url }}
- database.url is not set, and a pod has no database of its own. Give one like jdbc:postgresql://postgres:5432/jobs.
{{- else if kindIs "string" $url }}
  {{- if not (hasPrefix "jdbc:" $url) }}
- database.url is not a JDBC URL. Write it like jdbc:postgresql://postgres:5432/jobs.
  {{- end }}
  {{- if regexMatch "[?&](ssl)?password=" $url }}
- database.url holds a password, which the Deployment would show. Use database.password, or a reference for the URL.
  {{- end }}
{{- end }}

{{- if and (eq .Values.application "service") (not .Values.keys) }}
- keys is empty, so the service would listen on loopback only and fail its probes. Add an API key, or set application=host if the image is your own application.
{{- end }}
{{- $secrets := dict "database.password" (.Values.database | default dict).password "migration.password" .Values.migration.password }}
{{- range $name, $key := .Values.keys }}
  {{- $_ := set $secrets (print "keys." $name ".secret") ($key.secret | default "") }}
  {{- if not (regexMatch "^[a-z][a-z0-9]*$" $name) }}
- keys.{{ $name }} has a name that an environment variable cannot carry. Use lower-case letters and digits, a letter first.
  {{- end }}
{{- end }}
{{- range $name, $secret := $secrets }}
  {{- if kindIs "string" $secret }}
- {{ $name }} must be a reference, or the release would show it. Put it in a Secret, and write {secretName: <Secret>, key: <entry>}.
  {{- end }}
{{- end }}

{{- range $name := list "app.kubernetes.io/name" "app.kubernetes.io/instance" "pod-template-hash" }}
  {{- if hasKey ($.Values.podLabels | default dict) $name }}
- podLabels has {{ $name }}, by which the Deployment finds its pods. Leave it out.
  {{- end }}
{{- end }}

{{- with .Values.autoscaling }}
  {{- if and (eq .kind "keda") (not .prometheusUrl) }}
- autoscaling.prometheusUrl is not set, and KEDA reads the backlog from there. Give one like http://prometheus.monitoring:9090.
  {{- end }}
  {{- if and (ne .kind "none") (not .queues) }}
- autoscaling.queues is empty. Name the queues that these pods work, for they report the depths of all in the database.
  {{- end }}
  {{- if gt (int .minReplicas) (int .maxReplicas) }}
- autoscaling.minReplicas is above autoscaling.maxReplicas.
  {{- end }}
{{- end }}
{{- with .Values.migration }}
  {{- if and .job (not .username) }}
- migration.username is not set. Name the user who owns the schema.
  {{- else if and (not .job) (or .username .password) }}
- migration has a user, and no Job to use it. Set migration.job=true.
  {{- end }}
{{- end }}

{{- /* Set behind the chart's back, these would disagree with the probes, the termination grace or the checks above. */}}
{{- $owners := dict
      "SERVERPORT" "port"
      "MANAGEMENTSERVERPORT" "managementPort"
      "ROWCALLWORKERSHUTDOWNGRACE" "shutdownGraceSeconds"
      "SPRINGDATASOURCEURL" "database.url"
      "SPRINGDATASOURCEUSERNAME" "database.username"
      "SPRINGDATASOURCEPASSWORD" "database.password" }}
{{- $hasRoles := keys (.Values.env | default dict) | join " " | upper | replace "_" "" | contains "ROWCALLHTTPROLES" }}
{{- $probesUseMainPort := eq (include "rowcall.actuatorPort" .) "http" }}
{{- range $name, $value := .Values.env }}
  {{- /* Spring reads SHUTDOWN_GRACE and shutdowngrace as the same word. */}}
  {{- $setting := $name | upper | replace "_" "" }}
  {{- if not (regexMatch "^[A-Za-z_][A-Za-z0-9_]*$" $name) }}
- env.{{ $name }} is not an environment variable's name. Write rowcall.worker.poll-interval as ROWCALL_WORKER_POLLINTERVAL.
  {{- else if hasKey $owners $setting }}
- env.{{ $name }} is set by the chart. Use the value {{ get $owners $setting }}.
  {{- else if hasPrefix "ROWCALLHTTPKEYS" $setting }}
- env.{{ $name }} is set by the chart. Use the value keys.
  {{- else if and (eq $setting "ROWCALLHTTPENABLED") (regexMatch "^(?i)(true|on|yes|1)$" (toString $value)) (not $.Values.keys) (not $hasRoles) }}
- env.{{ $name }} turns the HTTP API on, which needs an API key or a role. Add one to keys, or set env.ROWCALL_HTTP_ROLES_READ.
  {{- else if and $.Values.migration.job (hasPrefix "ROWCALLMIGRATION" $setting) (ne $setting "ROWCALLMIGRATIONURL") }}
- env.{{ $name }} would reach the pods, and the Job migrates for them. Use the value migration.
  {{- else if and (hasPrefix "ROWCALL" $setting) (hasSuffix "URL" $setting) (regexMatch "[?&](ssl)?password=" (toString $value)) }}
- env.{{ $name }} holds a password, which the Deployment would show. Leave it out, or use a reference for the URL.
  {{- else if and $.Values.migration.job (eq $name "JDK_JAVA_OPTIONS") }}
- env.{{ $name }} is set by the migration Job. Use env.JAVA_TOOL_OPTIONS.
  {{- else if and (eq $setting "SERVERSERVLETCONTEXTPATH") $probesUseMainPort (kindIs "string" $value) }}
    {{- $context := trimSuffix "/" $value }}
    {{- if not (hasPrefix (print $context "/") (print $.Values.actuatorPath "/")) }}
- env.{{ $name }} moves Actuator away from the probes. Set actuatorPath to {{ $context }}{{ $.Values.actuatorPath }}.
    {{- end }}
  {{- end }}
{{- end }}

{{- end }}
