package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.AuditLog;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.RequestBytes;
import dev.rowcall.internal.runtime.Installation;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.support.RequestDataValueProcessor;

/** One console request, as controllers and templates see it. Paths are relative to the console's root. */
final class PageContext {
    private static final Pattern CONSOLE_PATH = Pattern.compile("/([a-z-]+(/\\w[\\w.-]*)?)?(\\?[!-~]*)?");

    private final HttpServletRequest request;
    private final Installation installation;
    private final @Nullable RequestDataValueProcessor formProcessor;

    private Map<String, String[]> form = Map.of();
    private @Nullable Caller caller;
    private @Nullable Instant now;
    private @Nullable ValidationException problem;

    PageContext(
            HttpServletRequest request, Installation installation, @Nullable RequestDataValueProcessor formProcessor) {
        this.request = request;
        this.installation = installation;
        this.formProcessor = formProcessor;
    }

    void readForm() {
        try {
            form = request.getParameterMap();
        } catch (RuntimeException e) {
            // Each server throws a different exception for a malformed form.
            throw new ValidationException(
                    "The address or the form", "is not validly encoded. Start again from the overview.", false, e);
        }
    }

    void setCaller(Caller caller) {
        this.caller = caller;
    }

    boolean isAuthenticated() {
        return caller != null;
    }

    Caller caller() {
        return requireNonNull(caller);
    }

    AuditLog audit() {
        return new AuditLog(caller(), request);
    }

    /** Reserves room in the byte budget for data that the page is about to read. */
    void reserve(long bytes) {
        RequestBytes.of(request).share().take(bytes);
    }

    boolean hasScope(ApiKey.Scope scope) {
        return caller != null && caller.scopes().contains(scope);
    }

    boolean isAdmin() {
        return hasScope(ApiKey.Scope.ADMIN);
    }

    /** Returns the database's time, which is read once so that the whole page agrees. */
    Instant now() {
        if (now == null) {
            now = installation.exactNow();
        }
        return now;
    }

    HttpServletRequest request() {
        return request;
    }

    boolean isPost() {
        return request.getMethod().equals("POST");
    }

    /** Returns the field's stripped value, or empty if the field is missing. */
    String field(String name) {
        return fields(name).stream().findFirst().orElse("");
    }

    List<String> fields(String name) {
        return Arrays.stream(form.getOrDefault(name, new String[0]))
                .map(String::strip)
                .toList();
    }

    Set<String> fieldNames() {
        return form.keySet();
    }

    /** Returns what the user typed if the form was rejected, and otherwise the fallback. */
    String inputValue(String name, String fallback) {
        return problem != null && form.containsKey(name) ? field(name) : fallback;
    }

    void reject(ValidationException problem) {
        this.problem = problem;
    }

    @Nullable
    ValidationException problem() {
        return problem;
    }

    String root() {
        return request.getContextPath() + request.getServletPath();
    }

    /** {@code query} alternates names and values. Pairs with an empty value are left out. */
    String url(String path, String... query) {
        String pairs = IntStream.range(0, query.length / 2)
                .filter(pair -> !query[2 * pair + 1].isEmpty())
                .mapToObj(
                        pair -> query[2 * pair] + '=' + URLEncoder.encode(query[2 * pair + 1], StandardCharsets.UTF_8))
                .collect(Collectors.joining("&"));
        return root() + path + (pairs.isEmpty() ? "" : '?' + pairs);
    }

    /** Returns the page to show after a form: this page on a GET, and on a POST the page that held the form. */
    String returnPath() {
        String query = request.getQueryString();
        String path = isPost()
                ? field("back")
                : requireNonNullElse(request.getPathInfo(), "/") + (query == null ? "" : '?' + query);
        return CONSOLE_PATH.matcher(path).matches() ? path : "/";
    }

    /** Returns the hidden fields that the application's filters expect, such as Spring Security's CSRF token. */
    Map<String, String> applicationFields() {
        return formProcessor == null
                ? Map.of()
                : requireNonNullElse(formProcessor.getExtraHiddenFields(request), Map.of());
    }
}
