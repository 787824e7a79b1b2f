package dev.rowcall.internal.http;

import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import org.eclipse.jetty.ee11.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.BufferUtil;
import org.springframework.http.HttpHeaders;

/** A waiting request's socket in Jetty. It is a class of its own because a host may have no Jetty. */
final class JettySocket {
    private JettySocket() {}

    /**
     * Puts off the idle timeout for this request. Jetty ignores one that falls while a request waits, but drops the answer
     * if it falls while that is being written, and its default of 30 seconds is a common wait.
     */
    static void allowSilence(HttpServletRequest request, Duration time) {
        ServletContextRequest jetty = ServletContextRequest.getServletContextRequest(request);
        EndPoint socket = jetty.getConnectionMetaData().getConnection().getEndPoint();
        long usual = socket.getIdleTimeout();
        if (usual > 0) {
            socket.setIdleTimeout(usual + time.toMillis());
            Request.addCompletionListener(jetty, failure -> socket.setIdleTimeout(usual));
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
