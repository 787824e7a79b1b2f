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
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.support.RequestDataValueProcessor;
import org.springframework.web.util.UriComponentsBuilder;

/** One console request, as controllers and templates see it. Paths are relative to the console's root. */
final class PageContext {
    static final String TOKEN_FIELD = "once";

    /** "Go back" returns to a form with what was typed, in query parameters that have this prefix. */
    private static final String TYPED = "typed.";

    /** Servers refuse an address of more than 8 KB, and a browser repeats the last address in each request. */
    private static final int MAX_PATH = 3000;

    /** Includes the no-break and zero-width spaces that come with pasted text. */
    private static final Pattern PADDING = Pattern.compile(
            "^[\\s\\p{Z}\\u200B\\uFEFF]++|(?<![\\s\\p{Z}\\u200B\\uFEFF])[\\s\\p{Z}\\u200B\\uFEFF]++\\z");

    private static final Pattern CONSOLE_PATH = Pattern.compile("/([a-z-]+(/\\w[\\w.-]*)?)?(\\?[!-~]*)?");

    private final HttpServletRequest request;
    private final Installation installation;
    private final @Nullable RequestDataValueProcessor formProcessor;

    private final String token = UUID.randomUUID().toString();
    private final Map<String, String> problems = new LinkedHashMap<>();
    private Map<String, String[]> form = Map.of();
    private @Nullable Caller caller;
    private @Nullable Instant now;
    private @Nullable List<String> queues;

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

    /** Returns the caller's queues, which are likewise read once. */
    List<String> queues(Supplier<List<String>> reader) {
        if (queues == null) {
            queues = reader.get();
        }
        return queues;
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
                .map(value -> PADDING.matcher(value).replaceAll(""))
                .toList();
    }

    /** The submitted fields, except those that the templates add to each form. */
    Map<String, List<String>> ownFields() {
        Map<String, List<String>> own = new TreeMap<>();
        form.keySet().forEach(name -> own.put(name, fields(name)));
        own.keySet().removeAll(Set.of("back", TOKEN_FIELD, Confirmation.IMPACT_FIELD));
        own.keySet().removeAll(applicationFields().keySet());
        return own;
    }

    /** Tells this page's forms from those of any other, so that a second click can be recognized. */
    String token() {
        return token;
    }

    /** Returns what the user has typed, if the form was rejected or the user has gone back to it. */
    List<String> typed(String name) {
        return fields(problems.isEmpty() ? TYPED + name : name);
    }

    String inputValue(String name, String fallback) {
        return typed(name).stream().findFirst().orElse(fallback);
    }

    /** Returns what the reader makes of a field. If it refuses the field, the page shows why, and the result is empty. */
    <T> Optional<T> read(String field, Supplier<T> reader) {
        try {
            return Optional.of(reader.get());
        } catch (ValidationException e) {
            reject(field, String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }

    void reject(String field, String problem) {
        problems.putIfAbsent(field, problem);
    }

    /** What is wrong with each field, in the order in which the fields were read. */
    Map<String, String> problems() {
        return problems;
    }

    boolean hasGoneBackTo(String field) {
        return !field(TYPED + field).isEmpty();
    }

    boolean hasFirstProblem(String field) {
        return problems.keySet().stream().limit(1).anyMatch(field::equals);
    }

    String root() {
        return request.getContextPath() + request.getServletPath();
    }

    /** {@code query} alternates names and values. Pairs with an empty value are left out. */
    static String path(String path, String... query) {
        String pairs = IntStream.range(0, query.length / 2)
                .filter(pair -> !query[2 * pair + 1].isEmpty())
                .mapToObj(pair -> pair(query[2 * pair], query[2 * pair + 1]))
                .collect(Collectors.joining("&"));
        return append(path, pairs);
    }

    String url(String path, String... query) {
        return root() + path(path, query);
    }

    /** Returns the page to show after a form: this page on a GET, and on a POST the page that held the form. */
    String returnPath() {
        String query = Arrays.stream(
                        requireNonNullElse(request.getQueryString(), "").split("&"))
                .filter(pair -> !pair.startsWith(TYPED))
                .collect(Collectors.joining("&"));
        String path = isPost() ? field("back") : append(requireNonNullElse(request.getPathInfo(), "/"), query);
        return CONSOLE_PATH.matcher(path).matches() ? path : "/";
    }

    /** The address of the page that held the form, with these values typed into it again. */
    String goBackUrl(Map<String, List<String>> typed) {
        String path = append(
                returnPath(),
                typed.entrySet().stream()
                        .flatMap(field -> field.getValue().stream().map(value -> pair(TYPED + field.getKey(), value)))
                        .collect(Collectors.joining("&")));
        return url(path.length() > MAX_PATH ? returnPath() : path);
    }

    /** The address of a job's page, which will link back to this list. */
    String jobUrl(long id) {
        String list = returnPath();
        return url("/jobs/" + id, "list", list.length() > MAX_PATH / 2 ? "" : list);
    }

    /** The list from which the user has come to this job's page, if any. */
    Optional<String> listPath() {
        return Optional.ofNullable(UriComponentsBuilder.newInstance()
                        .query(returnPath().replaceFirst("^[^?]*\\??", ""))
                        .build()
                        .getQueryParams()
                        .getFirst("list"))
                .filter(PageContext::isValidlyEncoded)
                .map(path -> URLDecoder.decode(path, StandardCharsets.UTF_8))
                .filter(CONSOLE_PATH.asMatchPredicate());
    }

    /** The decoders throw at a percent sign without two hexadecimal digits. */
    static boolean isValidlyEncoded(String text) {
        return !text.matches(".*%(?!\\p{XDigit}{2}).*");
    }

    private static String pair(String name, String value) {
        return name + '=' + URLEncoder.encode(value, StandardCharsets.UTF_8);
    }

    private static String append(String path, String query) {
        return query.isEmpty() ? path : path + (path.contains("?") ? '&' : '?') + query;
    }

    /** Returns the hidden fields that the application's filters expect, such as Spring Security's CSRF token. */
    Map<String, String> applicationFields() {
        return formProcessor == null
                ? Map.of()
                : requireNonNullElse(formProcessor.getExtraHiddenFields(request), Map.of());
    }
}
