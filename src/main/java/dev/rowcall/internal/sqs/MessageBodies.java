package dev.rowcall.internal.sqs;

import dev.rowcall.internal.payload.PayloadCodec;
import org.springframework.util.DigestUtils;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.util.RawValue;

/**
 * Maps bodies to payloads and back, byte for byte. A payload that is a JSON string is that text, and any other is its JSON.
 * So a body that is itself a JSON string, quotes and all, is stored as a text too.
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
