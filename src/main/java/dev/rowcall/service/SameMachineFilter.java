package dev.rowcall.service;

import dev.rowcall.internal.http.SameOrigin;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.springframework.http.MediaType;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Refuses requests that another site's page makes through the user's browser. Such a page can call loopback directly,
 * or under its own host name after pointing that name at loopback (DNS rebinding).
 */
final class SameMachineFilter extends OncePerRequestFilter {

    /** Host names are never resolved, because a name that resolves to loopback is exactly what DNS rebinding uses. */
    private static final Pattern LOOPBACK = Pattern.compile("(?i)localhost|127(\\.\\d{1,3}){3}|\\[?(::1|(0:){7}1)]?");

    private static final String FORBIDDEN_BODY = """
            {"title":"Forbidden","status":403,"detail":"With no key, Rowcall serves only localhost, and no other site's pages. \
            Set rowcall.http.keys.<name>.secret and .scopes."}""";

    static boolean isLoopback(String host) {
        return LOOPBACK.matcher(host.strip()).matches();
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (isLoopback(request.getServerName()) && SameOrigin.holdsFor(request)) {
            chain.doFilter(request, response);
            return;
        }
        response.setStatus(HttpServletResponse.SC_FORBIDDEN);
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.getOutputStream().write(FORBIDDEN_BODY.getBytes(StandardCharsets.UTF_8));
    }
}
