package dev.rowcall.internal.http;

import jakarta.servlet.http.HttpServletRequest;
import java.util.Set;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** Detects cross-site requests: those that another site's page makes a browser send, with the user's cookies. */
public final class SameOrigin {
    private SameOrigin() {}

    /**
     * Returns false for a cross-site request. Browsers send Sec-Fetch-Site over HTTPS and to localhost, and Origin with
     * every POST. Other clients send neither.
     */
    public static boolean holdsFor(HttpServletRequest request) {
        String site = request.getHeader("Sec-Fetch-Site");
        if (site != null) {
            return site.equals("same-origin") || site.equals("none");
        }
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        return origin == null
                || origin.replaceFirst("^https?://", "").equalsIgnoreCase(request.getHeader(HttpHeaders.HOST));
    }

    /** Refuses a cross-site request, unless it only reads. */
    public static void require(HttpServletRequest request) {
        if (!Set.of("GET", "HEAD").contains(request.getMethod()) && !holdsFor(request)) {
            throw new ApiException(
                    HttpStatus.FORBIDDEN,
                    "This request comes from another site's page. If it does not, have your proxy pass the Host header on.");
        }
    }
}
