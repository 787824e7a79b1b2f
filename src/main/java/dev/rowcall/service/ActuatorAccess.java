package dev.rowcall.service;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.PropertyReader;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.Authenticator;
import dev.rowcall.internal.http.BadCredentialsException;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.FailedLoginThrottle;
import dev.rowcall.internal.monitoring.RowcallEndpoint;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.health.actuate.endpoint.CompositeHealthDescriptor;
import org.springframework.boot.health.actuate.endpoint.HealthDescriptor;
import org.springframework.boot.health.actuate.endpoint.IndicatedHealthDescriptor;
import org.springframework.context.annotation.Bean;
import org.springframework.core.MethodParameter;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.http.server.ServletServerHttpRequest;
import org.springframework.util.CollectionUtils;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.handler.MappedInterceptor;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;
import tools.jackson.databind.json.JsonMapper;

/**
 * Protects Actuator with the API's keys when both use the same port. Anyone may read the health status, as probes do.
 * Everything else needs the scope {@code read}. On a port of its own, Actuator needs no key.
 */
@ControllerAdvice
final class ActuatorAccess implements HandlerInterceptor, ResponseBodyAdvice<Object> {
    private static final String READER = "dev.rowcall.actuatorReader";
    private static final Pattern PROBE = Pattern.compile(".*/(liveness|readiness)");

    private final FailedLoginThrottle failedLogins = new FailedLoginThrottle();
    private final ObjectProvider<PathMappedEndpoints> endpoints;
    private final Authenticator authenticator;
    private final boolean requiresKey;

    ActuatorAccess(Environment environment, ObjectProvider<PathMappedEndpoints> endpoints) {
        RowcallProperties.Http http = PropertyReader.read(environment).http();
        this.endpoints = endpoints;
        this.authenticator = new Authenticator(http);
        this.requiresKey = !http.admitsAnyone() && ManagementPortType.get(environment) == ManagementPortType.SAME;
    }

    /** Actuator's handler mappings use only interceptors that are {@link MappedInterceptor} beans. */
    @Bean
    static MappedInterceptor actuatorInterceptor(ActuatorAccess access) {
        return new MappedInterceptor(null, access);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        try {
            if (requiresKey) {
                authorize(request);
            }
            return true;
        } catch (BadCredentialsException badCredentials) {
            failedLogins.answer(
                    badCredentials, request, response, (error, delayed) -> writeProblem((ApiException) error, delayed));
        } catch (ApiException error) {
            writeProblem(error, response);
        }
        return false;
    }

    /** Checks the pattern that the request matched, so that no other spelling of a path can bypass the check. */
    private void authorize(HttpServletRequest request) {
        String pattern = String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE));
        PathMappedEndpoints paths = endpoints.getObject();
        if (isUnder(pattern, paths.getPath(EndpointId.of("health")))) {
            if (!PROBE.matcher(request.getRequestURI()).matches()) {
                authenticator
                        .find(request)
                        .filter(caller -> caller.scopes().contains(ApiKey.Scope.READ) && caller.seesAll())
                        .ifPresent(caller -> request.setAttribute(READER, caller));
            }
        } else if (pattern.equals(paths.getBasePath())
                || paths.getAllPaths().stream().anyMatch(path -> isUnder(pattern, path))) {
            Caller caller = authenticator.require(request);
            caller.require(ApiKey.Scope.READ);
            if (!caller.seesAll() && !isUnder(pattern, paths.getPath(EndpointId.of("rowcall")))) {
                throw new ApiException(
                        HttpStatus.FORBIDDEN,
                        "The key '%s' is for some queues only, and this endpoint shows all. Use a key for all queues, or set management.server.port."
                                .formatted(caller.name()));
            }
            request.setAttribute(READER, caller);
        }
    }

    @Override
    public boolean supports(MethodParameter returnType, Class<? extends HttpMessageConverter<?>> converter) {
        return requiresKey;
    }

    /** Removes the queues that the caller's key may not see, and hides health details from a caller without access. */
    @Override
    public @Nullable Object beforeBodyWrite(
            @Nullable Object body,
            MethodParameter returnType,
            MediaType contentType,
            Class<? extends HttpMessageConverter<?>> converter,
            ServerHttpRequest request,
            ServerHttpResponse response) {
        Caller reader = (Caller)
                ((ServletServerHttpRequest) request).getServletRequest().getAttribute(READER);
        if (body instanceof RowcallEndpoint.Report report) {
            return new RowcallEndpoint.Report(report.queues().stream()
                    .filter(queue -> reader != null && reader.sees(queue.name()))
                    .toList());
        }
        if (reader == null && body instanceof HealthDescriptor health && hasDetails(health)) {
            return new StatusOnly(health.getStatus().getCode());
        }
        return body;
    }

    private static boolean hasDetails(HealthDescriptor health) {
        return health instanceof CompositeHealthDescriptor composite
                ? !CollectionUtils.isEmpty(composite.getComponents())
                : !((IndicatedHealthDescriptor) health).getDetails().isEmpty();
    }

    private static boolean isUnder(String pattern, @Nullable String path) {
        return path != null && (pattern + '/').startsWith(path + '/');
    }

    private static void writeProblem(ApiException error, HttpServletResponse response) throws IOException {
        ProblemDetail problem = error.getBody();
        response.setStatus(problem.getStatus());
        error.getHeaders().toSingleValueMap().forEach(response::setHeader);
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.getOutputStream()
                .write(JsonMapper.shared()
                        .writeValueAsBytes(JsonMapper.shared()
                                .createObjectNode()
                                .put("title", problem.getTitle())
                                .put("status", problem.getStatus())
                                .put("detail", problem.getDetail())));
    }

    record StatusOnly(String status) implements OperationResponseBody {}
}
