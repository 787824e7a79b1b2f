package dev.rowcall.internal.http;

import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import org.eclipse.jetty.ee11.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.BufferUtil;
import org.springframework.http.HttpHeaders;

/** Reaches the socket of a long poll in Jetty. This is a separate class because an application may not have Jetty. */
final class JettySocket {
    private JettySocket() {}

    /**
     * Extends the idle timeout for this request. Jetty ignores a timeout that expires while a request waits, but drops
     * the response if the timeout expires while it is being written. Jetty's default of 30 seconds is also a common
     * wait.
     */
    static void extendIdleTimeout(HttpServletRequest request, Duration time) {
        ServletContextRequest jetty = ServletContextRequest.getServletContextRequest(request);
        EndPoint socket = jetty.getConnectionMetaData().getConnection().getEndPoint();
        long original = socket.getIdleTimeout();
        if (original > 0) {
            socket.setIdleTimeout(original + time.toMillis());
            Request.addCompletionListener(jetty, failure -> socket.setIdleTimeout(original));
        }
    }

    static LongPoll.Probe probe(HttpServletRequest request) {
        ServletContextRequest jetty = ServletContextRequest.getServletContextRequest(request);
        EndPoint socket = jetty.getConnectionMetaData().getConnection().getEndPoint();
        return () -> {
            int read = socket.fill(BufferUtil.allocate(1));
            if (read > 0) {
                // That byte began a pipelined request, which the client must now send again.
                jetty.getHttpServletResponse().setHeader(HttpHeaders.CONNECTION, "close");
            }
            return read < 0;
        };
    }
}
