spring:
  application.name: orders
  # Otherwise a price of 24.50 is taken for 24 cents.
  jackson.deserialization.accept-float-as-int: false
  jpa:
    hibernate.ddl-auto: validate
    # Otherwise a request keeps its connection until it has answered, and handlers share that pool.
    open-in-view: false
  mvc.problemdetails.enabled: true

rowcall:
  queues:
    payments:
      concurrency: 4
      timeout: 1m
  schedules:
    nightly-report: {cron: "30 2 * * *", zone: Europe/Berlin, queue: reports}
  http:
    enabled: true
    # Tomcat holds about 100 KB for each.
    max-waiting: 200
    roles: {read: OPERATOR, admin: OPERATOR}
    keys.warehouse:
      secret: ${orders.passwords.warehouse}
      scopes: consume
      queues: shipments

management:
  endpoints.web.exposure.include: health, metrics, rowcall
  endpoint.health.group:
    liveness.include: livenessState, rowcallLiveness
    readiness.include: readinessState, rowcallReadiness
