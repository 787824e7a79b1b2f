package dev.rowcall.internal.sqs;

import dev.rowcall.internal.payload.PayloadCodec;
import org.springframework.util.DigestUtils;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.util.RawValue;

/**
 * Maps message bodies to job payloads and back, byte for byte. A JSON body is stored as it is, and other text as a JSON
 * string. A body that is itself a JSON string is quoted again, so that it keeps its quotes when read.
 */
final class MessageBodies {

    private MessageBodies() {}

    static RawValue payload(String body) {
        return new RawValue(
                !isString(body) && PayloadCodec.isJson(body)
                        ? body
                        : JsonMapper.shared().writeValueAsString(body));
    }

    static String body(String payload) {
        return isString(payload) ? JsonMapper.shared().readValue(payload, String.class) : payload;
    }

    static String md5(String body) {
        return DigestUtils.md5DigestAsHex(RequestRules.utf8(body));
    }

    private static boolean isString(String json) {
        return json.stripLeading().startsWith("\"");
    }
}
