package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.RedriveService;
import dev.rowcall.internal.job.IdempotencyKeys;
import dev.rowcall.internal.payload.PayloadCodec;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.DigestUtils;
import tools.jackson.databind.json.JsonMapper;

/** A message's attributes. Each is a header of its job, and one reserved header has the types other than plain String. */
record MessageAttributes(SortedMap<String, Value> byName) {

    /** Begins the names of the headers that are this door's own. */
    static final String OWN = "rowcall-sqs-";

    private static final String TYPES = OWN + "types";
    private static final int MOST = 10;
    private static final Pattern NAME =
            Pattern.compile("(?i)(?!aws\\.|amazon\\.|\\.|.*\\.$|.*\\.\\.)[\\p{L}\\p{M}\\p{N}_.-]{1,256}");
    private static final Pattern TYPE = Pattern.compile("(String|Number|Binary)(\\..+)?");
    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d{1,200}(\\.\\d{0,200})?|\\.\\d{1,200})([eE][+-]?\\d{1,3})?");

    static MessageAttributes given(@Nullable Map<String, Value> given) {
        return new MessageAttributes(new TreeMap<>(requireNonNullElse(given, Map.of())));
    }

    /** Those that a receive asks for. SQS has no empty values, and a client might not survive one. */
    static MessageAttributes of(Map<String, String> headers, List<String> asked) {
        Map<String, String> types = PayloadCodec.readHeaders(headers.get(TYPES));
        SortedMap<String, Value> chosen = new TreeMap<>();
        headers.forEach((name, text) -> {
            if (!isOwn(name) && !text.isEmpty() && asked.stream().anyMatch(pattern -> matches(pattern, name))) {
                String type = types.getOrDefault(name, "String");
                chosen.put(
                        name,
                        type.startsWith("Binary")
                                ? new Value(type, null, Base64.getDecoder().decode(text))
                                : new Value(type, text, null));
            }
        });
        return new MessageAttributes(chosen);
    }

    /** Checks them too. */
    Map<String, String> headers() {
        if (byName.size() > MOST) {
            throw SqsError.INVALID_PARAMETER.because(
                    "The message has " + byName.size() + " attributes; it may have 10.");
        }
        Map<String, String> headers = new HashMap<>();
        Map<String, String> types = new HashMap<>();
        byName.forEach((name, value) -> {
            if (!NAME.matcher(name).matches() || name.toLowerCase(Locale.ROOT).startsWith("rowcall-")) {
                throw refusal(
                        name,
                        "needs a name of up to 256 letters, digits, underscores, dashes and single inner dots, not starting with AWS., Amazon. or rowcall-");
            }
            headers.put(name, value.checkedText(name));
            types.put(name, value.type());
        });
        types.values().removeIf("String"::equals);
        if (!types.isEmpty()) {
            headers.put(TYPES, JsonMapper.shared().writeValueAsString(types));
        }
        return headers;
    }

    int size() {
        return byName.entrySet().stream()
                .mapToInt(entry -> RequestRules.utf8(entry.getKey()).length
                        + RequestRules.utf8(entry.getValue().type()).length
                        + entry.getValue().bytes().length)
                .sum();
    }

    /** Null for none. */
    @Nullable
    String md5() {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Consumer<byte[]> field = bytes -> all.writeBytes(ByteBuffer.allocate(Integer.BYTES + bytes.length)
                .putInt(bytes.length)
                .put(bytes)
                .array());
        byName.forEach((name, value) -> {
            field.accept(RequestRules.utf8(name));
            field.accept(RequestRules.utf8(value.type()));
            all.write(value.binary() ? 2 : 1);
            field.accept(value.bytes());
        });
        return byName.isEmpty() ? null : DigestUtils.md5DigestAsHex(all.toByteArray());
    }

    /** A dead letter's origin is a system attribute, and its own attributes stay as they were. */
    private static boolean isOwn(String header) {
        return header.startsWith(OWN)
                || header.equals(RedriveService.SOURCE_QUEUE)
                || header.equals(IdempotencyKeys.SOURCE_JOB)
                || header.equals(IdempotencyKeys.HEADER);
    }

    private static boolean matches(String pattern, String name) {
        return pattern.equals("All")
                || pattern.equals("*")
                || pattern.equals(name)
                || (pattern.endsWith(".*") && name.startsWith(pattern.substring(0, pattern.length() - 2)));
    }

    private static SqsError.Refused refusal(String name, String problem) {
        return SqsError.INVALID_PARAMETER.because(
                "The message attribute " + ValidationException.quote(name) + ' ' + problem + '.');
    }

    @SuppressWarnings("ArrayRecordComponent")
    record Value(@Nullable String dataType, @Nullable String stringValue, byte @Nullable [] binaryValue) {

        private String type() {
            return requireNonNullElse(dataType, "");
        }

        private boolean binary() {
            return type().startsWith("Binary");
        }

        private byte[] bytes() {
            return binary()
                    ? requireNonNullElse(binaryValue, new byte[0])
                    : RequestRules.utf8(requireNonNullElse(stringValue, ""));
        }

        String checkedText(String name) {
            if (type().length() > 256 || !TYPE.matcher(type()).matches()) {
                throw refusal(
                        name,
                        "needs the type String, Number or Binary, with any label after a dot, in up to 256 characters");
            }
            if (bytes().length == 0) {
                throw refusal(name, "must have a " + (binary() ? "BinaryValue" : "StringValue") + " that is not empty");
            }
            String text = binary() ? Base64.getEncoder().encodeToString(bytes()) : requireNonNull(stringValue);
            if (type().startsWith("Number")
                    && !(NUMBER.matcher(text).matches()
                            && new BigDecimal(text).stripTrailingZeros().precision() <= 38)) {
                throw refusal(name, "must be a number of up to 38 digits");
            }
            String member = "The message attribute " + ValidationException.quote(name);
            RequestRules.text(member, type(), SqsError.INVALID_PARAMETER);
            return RequestRules.text(member, text, SqsError.INVALID_PARAMETER);
        }
    }
}
