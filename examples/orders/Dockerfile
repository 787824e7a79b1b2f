# Build target/orders.jar first. Rowcall is in your local Maven repository, which a build in here could not see.
FROM --platform=$BUILDPLATFORM eclipse-temurin:25-jre AS layers
WORKDIR /build
COPY target/orders.jar .
RUN java -Djarmode=tools -jar orders.jar extract --layers --destination layers

FROM eclipse-temurin:25-jre
WORKDIR /app
COPY --from=layers /build/layers/dependencies/ ./
COPY --from=layers /build/layers/spring-boot-loader/ ./
COPY --from=layers /build/layers/snapshot-dependencies/ ./
COPY --from=layers /build/layers/application/ ./
# Kubernetes can verify runAsNonRoot only for a number.
USER 10001:10001
EXPOSE 8080
# A shell in front would keep SIGTERM from the JVM. The default heap is only a quarter of the memory limit.
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=65", "-jar", "orders.jar"]
