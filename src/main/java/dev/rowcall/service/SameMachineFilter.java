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

/** A page from any site can make a browser call loopback: directly, or under a name of its own that it points there. */
final class SameMachineFilter extends OncePerRequestFilter {

    /** Never looked up: a name that resolves to loopback is the very attack. */
    private static final Pattern LOOPBACK = Pattern.compile("(?i)localhost|127(\\.\\d{1,3}){3}|\\[?(::1|(0:){7}1)]?");

    private static final String REFUSAL = """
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
        response.getOutputStream().write(REFUSAL.getBytes(StandardCharsets.UTF_8));
    }
}
