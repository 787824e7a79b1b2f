package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.queue.BadInput;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpHeaders;
import org.springframework.util.StringUtils;
import org.springframework.web.util.ForwardedHeaderUtils;
import org.springframework.web.util.UriComponents;

/**
 * Where the caller sent its request, which behind a proxy is not where it arrived. The forwarding headers need no trust:
 * they only shape the URLs that this caller is told, and the text that its own signature must match.
 *
 * @param host with its port, unless that is the scheme's own
 * @param prefix what the proxy has taken off the path
 */
record Origin(String scheme, String host, String prefix) {

    static Origin of(HttpServletRequest request) {
        HttpHeaders headers = new HttpHeaders();
        for (String name : List.of("Forwarded", "X-Forwarded-Proto", "X-Forwarded-Host", "X-Forwarded-Port")) {
            Optional.ofNullable(request.getHeader(name)).ifPresent(value -> headers.set(name, value));
        }
        try {
            URI arrived = URI.create(request.getRequestURL().toString());
            UriComponents sent = (headers.containsHeader("Forwarded")
                            ? ForwardedHeaderUtils.parseStandardHeader(arrived, headers)
                            : ForwardedHeaderUtils.parseXForwardedHeaders(arrived, headers))
                    .uriComponentsBuilder()
                    .build();
            return new Origin(
                    requireNonNull(sent.getScheme()),
                    sent.getHost() + (sent.getPort() < 0 ? "" : ":" + sent.getPort()),
                    StringUtils.trimTrailingCharacter(
                            requireNonNullElse(request.getHeader("X-Forwarded-Prefix"), ""), '/'));
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new BadInput("Host", "or a forwarding header cannot be read. Check the proxy's settings.", false, e);
        }
    }

    String url() {
        return scheme + "://" + host + prefix;
    }
}
