package dev.rowcall.internal.monitoring;

import dev.rowcall.QueueStats;
import java.util.List;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/** {@code /actuator/rowcall}: the depths of all queues. */
@WebEndpoint(id = "rowcall")
public final class RowcallEndpoint {

    private final QueueDepths depths;

    public RowcallEndpoint(QueueDepths depths) {
        this.depths = depths;
    }

    @ReadOperation
    public WebEndpointResponse<Report> queues() {
        return depths.read(CachedReading.SCRAPE_TIMEOUT)
                .map(queues -> new WebEndpointResponse<>(new Report(List.copyOf(queues.values()))))
                .orElseGet(() -> new WebEndpointResponse<>(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE));
    }

    /** The marker interface makes Actuator write the report with its own mapper, not the application's. */
    public record Report(List<QueueStats> queues) implements OperationResponseBody {}
}
