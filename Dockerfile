# The jar is the same for every platform, so a cross-platform build need not emulate this stage.
FROM --platform=$BUILDPLATFORM maven:3.9-eclipse-temurin-25 AS build
WORKDIR /build
COPY mvnw pom.xml ./
COPY .mvn .mvn
COPY src src
# -Dimage leaves out the embedded PostgreSQL, whose data would vanish with the container.
RUN --mount=type=cache,target=/root/.m2 ./mvnw --batch-mode -Dimage -Dmaven.test.skip=true package
RUN cp target/rowcall-*-exec.jar rowcall.jar \
    && java -Djarmode=tools -jar rowcall.jar extract --layers --destination layers

FROM eclipse-temurin:25-jre
WORKDIR /app
COPY --from=build /build/layers/dependencies/ ./
COPY --from=build /build/layers/spring-boot-loader/ ./
COPY --from=build /build/layers/snapshot-dependencies/ ./
COPY --from=build /build/layers/application/ ./
# Kubernetes can verify runAsNonRoot only for a number.
USER 10001:10001
EXPOSE 8080
# A shell in front would keep SIGTERM from the JVM. The default heap is only a quarter of the memory limit.
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=65", "-jar", "rowcall.jar"]
