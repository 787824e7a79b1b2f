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

management:
  endpoints.web.exposure.include: health, metrics, rowcall
  endpoint.health.group:
    liveness.include: livenessState, rowcallLiveness
    readiness.include: readinessState, rowcallReadiness
