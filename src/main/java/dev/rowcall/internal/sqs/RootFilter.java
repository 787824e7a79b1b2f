package dev.rowcall.internal.sqs;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.MappingMatch;
import java.io.IOException;
import java.util.regex.Pattern;

/**
 * Serves SQS at the root of the service. Terraform accepts only queue URLs with no prefix in their path, and some
 * clients drop the path of their endpoint. Other requests to these paths go on to the service's own routes.
 */
record RootFilter(HttpServlet sqs) implements Filter {

    /** The root and the queues' URLs, where a client of the Query protocol posts with no header to tell it by. */
    private static final Pattern SQS_PATH = Pattern.compile("/(\\d{12}/[^/]+/?)?");

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (request instanceof HttpServletRequest http && isForSqs(http)) {
            sqs.service(request, response);
        } else {
            chain.doFilter(request, response);
        }
    }

    /** Whether the request has come past the paths of all of Rowcall's servlets, including {@code /sqs}. */
    static boolean isAtRoot(HttpServletRequest request) {
        return request.getHttpServletMapping().getMappingMatch() == MappingMatch.DEFAULT;
    }

    private static boolean isForSqs(HttpServletRequest request) {
        return isAtRoot(request)
                && request.getMethod().equals("POST")
                && (request.getHeader(SqsEndpoint.TARGET) != null
                        || SQS_PATH.matcher(request.getServletPath()).matches());
    }
}
