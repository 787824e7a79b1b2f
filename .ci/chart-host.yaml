# A team's image with every value set, and with text that YAML, Helm or the kubelet could take for something else.
application: host
image: registry.example.com/team:1.10
replicas: 1
database:
  url: {secretName: "123", key: "true"}
keys:
  ops2:
    secret: {secretName: team-keys, key: ops}
    scopes: [admin]
    queues: ["*"]
env:
  BOOLEAN: false
  DOLLARS: pa$$word $(SERVER_PORT)
  EMPTY: ""
  LARGE: 9007199254740991
  MARKUP: "a: \"b\" # {{ .Release.Name }} \\ é\n---\nkind: Pod"
  MILLIONS: 10000000
  "NO": "no"
  TOKEN: {secretName: team-keys, key: token}
  ZERO: 0
  MANAGEMENT_ENDPOINT_HEALTH_GROUP_READINESS_INCLUDE: readinessState,rowcallReadiness,redis
shutdownGraceSeconds: 1000000
port: 9000
managementPort: 9001
actuatorPath: /manage/
resources:
  limits:
    memory: 536870912
secretMounts: [database.ca]
runAsUser: 1000680000
serviceAccountName: "007"
imagePullSecrets: [{name: pull}]
podAnnotations:
  example.com/scrape: "true"
podLabels:
  team: "007"
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [ssd]}]}]
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app.kubernetes.io/instance: "true"}}}
nodeSelector:
  pool: "1"
tolerations: [{key: batch, operator: Exists, effect: NoExecute, tolerationSeconds: 10000000}]
