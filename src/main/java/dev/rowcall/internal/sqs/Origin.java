package dev.rowcall.internal.sqs;

import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.util.StringUtils;

/**
 * The address that the caller sent its request to, which may be a proxy's. The forwarding headers need not be trusted:
 * they affect only the URLs returned to this caller, and the text that its own signature must match.
 *
 * @param host includes the port, unless it is the scheme's default
 * @param prefix the part of the path that the proxy removed
 */
record Origin(String scheme, String host, String prefix) {

    private static final Pattern PARAMETER = Pattern.compile("(?i)(?:^|;) *(proto|host)=\"?([^;\"]+)");

    /** Reads both Forwarded and X-Forwarded-*, because proxies mix them. Spring's parsers read only one kind. */
    static Origin of(HttpServletRequest request) {
        Map<String, String> forwarded = new HashMap<>();
        firstValue(request, "X-Forwarded-Proto").ifPresent(scheme -> forwarded.put("proto", scheme));
        firstValue(request, "X-Forwarded-Host").ifPresent(host -> forwarded.put("host", host));
        PARAMETER
                .matcher(firstValue(request, "Forwarded").orElse(""))
                .results()
                .forEach(parameter -> forwarded.put(parameter.group(1).toLowerCase(Locale.ROOT), parameter.group(2)));
        boolean isDefaultPort = request.getServerPort() == (request.isSecure() ? 443 : 80);
        return new Origin(
                forwarded.getOrDefault("proto", request.getScheme()),
                forwarded.getOrDefault(
                        "host", request.getServerName() + (isDefaultPort ? "" : ":" + request.getServerPort())),
                StringUtils.trimTrailingCharacter(
                        firstValue(request, "X-Forwarded-Prefix").orElse(""), '/'));
    }

    String url() {
        return scheme + "://" + host + prefix;
    }

    /** Returns the value set by the proxy nearest to the caller. */
    private static Optional<String> firstValue(HttpServletRequest request, String header) {
        return Optional.ofNullable(request.getHeader(header))
                .map(values -> values.split(",", 2)[0].strip())
                .filter(StringUtils::hasLength);
    }
}
