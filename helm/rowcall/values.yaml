# A "reference" names one entry of a Secret in the release's namespace: {secretName: my-secret, key: password}

# Required: the whole image name, with its tag or digest.
image: ""

# "service" for the Rowcall service, "host" for your own Spring Boot application with the library.
application: service

replicas: 2

database: {}
#  url: jdbc:postgresql://postgres:5432/jobs            # required; text or a reference
#  username: jobs                                       # text or a reference
#  password: {secretName: jobs-database, key: password}

# API keys by name (lower-case letters and digits). The service needs one. In a host, one turns the HTTP API on.
keys: {}
#  shop:
#    secret: {secretName: jobs-keys, key: shop}
#    scopes: [produce, read]                            # of produce, consume, read, admin
#    queues: ["billing.*"]                              # all if left out

# Any other Spring or Rowcall setting, as an environment variable: text, a whole number, a boolean or a reference.
env: {}
#  ROWCALL_WORKER_CONCURRENCY: 32

# How long running jobs may take to finish at shutdown. The pod's termination grace is 50 seconds more.
shutdownGraceSeconds: 20

port: 8080

# Actuator's own port. The probes and the scrape use it; the Service does not expose it.
# null is 8081 for the service, and no port of its own for a host.
managementPort: null

# Where the probes find Actuator, with the context path if there is one.
actuatorPath: /actuator

# The memory request follows the limit. A CPU limit would slow the JVM's start and delay heartbeats.
resources:
  requests:
    cpu: 500m
  limits:
    memory: 1Gi

# Names of Secrets to mount at /secrets/<name>, such as the database's CA certificate.
secretMounts: []

# null leaves the choice to the cluster, or to the image's numeric USER.
runAsUser: 10001

# As in a Pod. The service account's token is mounted only if an account is named.
serviceAccountName: ""
imagePullSecrets: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}                                            # replicas prefer different nodes without it

# Migrates the schema in a Job before each install and upgrade, so that the pods need no DDL rights.
migration:
  job: false
#  username: jobs_owner                                 # text or a reference
#  password: {secretName: jobs-owner, key: password}

# Scales on the jobs that are ready or running, in place of "replicas".
autoscaling:
  kind: none                                            # or keda, or hpa
  queues: []                                            # patterns of those that these pods work
  jobsPerReplica: 100
  minReplicas: 1                                        # never 0: the pods are what reports the backlog
  maxReplicas: 10
  prometheusUrl: ""                                     # for keda

# For the Prometheus Operator and Grafana.
monitoring:
  serviceMonitor: false
  alerts: false
  dashboard: false
  labels: {}                                            # those by which your Prometheus selects monitors and rules
  selector: ""                                          # label matchers of the pods' series, if you scrape them yourself
  oldestWaitSeconds: 300
  failurePercent: 20
  snapshotSeconds: 1800
  pauseSeconds: 3600
