package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.AuditLog;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.http.RequestBytes;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.support.RequestDataValueProcessor;

/** One request to the console, as its page and its template see it. Paths are from the console's root. */
final class PageContext {
    private static final Pattern OWN_PATH = Pattern.compile("/([a-z-]+(/\\w[\\w.-]*)?)?(\\?[!-~]*)?");

    private final HttpServletRequest request;
    private final Supplier<Instant> clock;
    private final @Nullable RequestDataValueProcessor hostForms;

    private Map<String, String[]> form = Map.of();
    private @Nullable Caller caller;
    private @Nullable Instant now;
    private @Nullable ValidationException problem;

    PageContext(HttpServletRequest request, Supplier<Instant> clock, @Nullable RequestDataValueProcessor hostForms) {
        this.request = request;
        this.clock = clock;
        this.hostForms = hostForms;
    }

    void readForm() {
        try {
            form = request.getParameterMap();
        } catch (RuntimeException e) {
            // Each server has its own exception for it.
            throw new ValidationException(
                    "The address or the form", "is not validly encoded. Start again from the overview.", false, e);
        }
    }

    void admit(Caller known) {
        caller = known;
    }

    boolean isAdmitted() {
        return caller != null;
    }

    Caller caller() {
        return requireNonNull(caller);
    }

    AuditLog audit() {
        return new AuditLog(caller(), request);
    }

    /** Takes these bytes from the budget, for what the page is about to read. */
    void reserve(long bytes) {
        RequestBytes.of(request).share().take(bytes);
    }

    boolean may(ApiKey.Scope scope) {
        return caller != null && caller.scopes().contains(scope);
    }

    boolean isAdmin() {
        return may(ApiKey.Scope.ADMIN);
    }

    /** The database's time, the same all over the page. */
    Instant now() {
        if (now == null) {
            now = clock.get();
        }
        return now;
    }

    HttpServletRequest request() {
        return request;
    }

    boolean isPost() {
        return request.getMethod().equals("POST");
    }

    /** Without the spaces around it; empty if it is missing. */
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

    /** What a form's input shows: what was typed into it, if the form has come back with a problem. */
    String typed(String name, String otherwise) {
        return problem != null && form.containsKey(name) ? field(name) : otherwise;
    }

    void reject(ValidationException input) {
        problem = input;
    }

    @Nullable
    ValidationException problem() {
        return problem;
    }

    String root() {
        return request.getContextPath() + request.getServletPath();
    }

    /** The query is names and values in turn. Those with an empty value are left out. */
    String url(String path, String... query) {
        String pairs = IntStream.range(0, query.length / 2)
                .filter(pair -> !query[2 * pair + 1].isEmpty())
                .mapToObj(
                        pair -> query[2 * pair] + '=' + URLEncoder.encode(query[2 * pair + 1], StandardCharsets.UTF_8))
                .collect(Collectors.joining("&"));
        return root() + path + (pairs.isEmpty() ? "" : '?' + pairs);
    }

    /** The page to come back to after a form: this one, or the one that the form was sent from. */
    String back() {
        String query = request.getQueryString();
        String path = isPost()
                ? field("back")
                : requireNonNullElse(request.getPathInfo(), "/") + (query == null ? "" : '?' + query);
        return OWN_PATH.matcher(path).matches() ? path : "/";
    }

    /** What the host's own filters expect in every form, such as Spring Security's CSRF token. */
    Map<String, String> hostFields() {
        return hostForms == null ? Map.of() : requireNonNullElse(hostForms.getExtraHiddenFields(request), Map.of());
    }
}
