package dev.rowcall.internal.http;

import jakarta.servlet.http.HttpServletRequest;
import java.util.Set;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** Tells requests that another site's page has made a browser send, with the user's cookies, from all others. */
public final class SameOrigin {
    private SameOrigin() {}

    /** Browsers send the first header over HTTPS and to localhost, and the second with every POST. Programs send neither. */
    public static boolean holdsFor(HttpServletRequest request) {
        String site = request.getHeader("Sec-Fetch-Site");
        if (site != null) {
            return site.equals("same-origin") || site.equals("none");
        }
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        return origin == null
                || origin.replaceFirst("^https?://", "").equalsIgnoreCase(request.getHeader(HttpHeaders.HOST));
    }

    /** Refuses a change that another site asks for. */
    public static void require(HttpServletRequest request) {
        if (!Set.of("GET", "HEAD").contains(request.getMethod()) && !holdsFor(request)) {
            throw new ApiException(
                    HttpStatus.FORBIDDEN,
                    "This request comes from another site's page. If it does not, have your proxy pass the Host header on.");
        }
    }
}
