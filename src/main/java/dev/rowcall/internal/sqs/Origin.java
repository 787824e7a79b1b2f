package dev.rowcall.internal.sqs;

import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.util.StringUtils;

/**
 * Where the caller sent its request, which behind a proxy is not where it arrived. The forwarding headers need no trust:
 * they only shape the URLs that this caller is told, and the text that its own signature must match.
 *
 * @param host with its port, unless that is the scheme's own
 * @param prefix what the proxy has taken off the path
 */
record Origin(String scheme, String host, String prefix) {

    private static final Pattern PARAMETER = Pattern.compile("(?i)(?:^|;) *(proto|host)=\"?([^;\"]+)");

    /** Proxies mix the two kinds of header, so each part is looked for in both. Spring's parsers take one kind or the other. */
    static Origin of(HttpServletRequest request) {
        Map<String, String> forwarded = new HashMap<>();
        first(request, "X-Forwarded-Proto").ifPresent(scheme -> forwarded.put("proto", scheme));
        first(request, "X-Forwarded-Host").ifPresent(host -> forwarded.put("host", host));
        PARAMETER
                .matcher(first(request, "Forwarded").orElse(""))
                .results()
                .forEach(parameter -> forwarded.put(parameter.group(1).toLowerCase(Locale.ROOT), parameter.group(2)));
        boolean usualPort = request.getServerPort() == (request.isSecure() ? 443 : 80);
        return new Origin(
                forwarded.getOrDefault("proto", request.getScheme()),
                forwarded.getOrDefault(
                        "host", request.getServerName() + (usualPort ? "" : ":" + request.getServerPort())),
                StringUtils.trimTrailingCharacter(
                        first(request, "X-Forwarded-Prefix").orElse(""), '/'));
    }

    String url() {
        return scheme + "://" + host + prefix;
    }

    /** What the proxy nearest to the caller has said. */
    private static Optional<String> first(HttpServletRequest request, String header) {
        return Optional.ofNullable(request.getHeader(header))
                .map(values -> values.split(",", 2)[0].strip())
                .filter(StringUtils::hasLength);
    }
}
