package dev.rowcall.internal.http;

import jakarta.servlet.http.HttpServletRequest;
import org.eclipse.jetty.ee11.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.util.BufferUtil;
import org.springframework.http.HttpHeaders;

/** Looks at a request's socket in Jetty. It is a class of its own because a host may have no Jetty. */
final class JettySocket {
    private JettySocket() {}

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
