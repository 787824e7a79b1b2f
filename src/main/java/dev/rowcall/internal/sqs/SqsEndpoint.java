package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.ValidationException;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Dispatches on the X-Amz-Target header and ignores the path, because some clients post to a queue's URL. */
@RestController
final class SqsEndpoint {

    static final String TARGET = "X-Amz-Target";

    private static final String QUERY_PROTOCOL_ERROR = """
            <?xml version="1.0"?>
            <ErrorResponse xmlns="http://queue.amazonaws.com/doc/2012-11-05/"><Error><Type>Sender</Type>\
            <Code>AWS.SimpleQueueService.UnsupportedOperation</Code><Message>Rowcall speaks SQS's JSON protocol, and this client \
            the older Query protocol. Upgrade it to at least: Java SDK 2.21.19 or 1.12.585, JavaScript SDK 3.447.0 or 2.1491.0, \
            botocore 1.34.90, AWS CLI 2.15.41, Spring Cloud AWS 3.1.1, or any other SDK from 2025.</Message><Detail/></Error></ErrorResponse>
            """;

    private final Map<String, Action<?>> actions;

    SqsEndpoint(List<Action.Group> groups) {
        this.actions = groups.stream()
                .flatMap(group -> group.actions().stream())
                .collect(Collectors.toMap(action -> "AmazonSQS." + action.name(), action -> action));
    }

    @PostMapping(path = "/**", headers = TARGET)
    Object perform(SqsRequest request, HttpServletResponse response) {
        String target = request.http().getHeader(TARGET);
        Action<?> action = actions.get(target);
        if (action == null) {
            throw SqsError.UNKNOWN_ACTION.because("There is no action " + ValidationException.quote(target) + '.');
        }
        SqsErrorHandler.setRequestId(response);
        return action.perform(request);
    }

    /** Responds in XML, the only format that a Query protocol client can read. */
    @RequestMapping("/**")
    void refuseQueryProtocol(HttpServletResponse response) throws IOException {
        response.setStatus(HttpServletResponse.SC_BAD_REQUEST);
        response.setContentType(MediaType.TEXT_XML_VALUE);
        response.getOutputStream().write(QUERY_PROTOCOL_ERROR.getBytes(StandardCharsets.UTF_8));
    }
}
