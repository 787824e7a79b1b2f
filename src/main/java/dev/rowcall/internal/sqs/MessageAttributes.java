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

/** A message's attributes. Each is stored as a job header, and one more header lists the types other than String. */
record MessageAttributes(SortedMap<String, Value> byName) {

    /** The prefix of the headers that this adapter uses for itself. */
    static final String RESERVED_PREFIX = "rowcall-sqs-";

    private static final String TYPES_HEADER = RESERVED_PREFIX + "types";
    private static final int MAX_ATTRIBUTES = 10;
    private static final Pattern NAME =
            Pattern.compile("(?i)(?!aws\\.|amazon\\.|\\.|.*\\.$|.*\\.\\.)[\\p{L}\\p{M}\\p{N}_.-]{1,256}");
    private static final Pattern TYPE = Pattern.compile("(String|Number|Binary)(\\..+)?");
    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d{1,200}(\\.\\d{0,200})?|\\.\\d{1,200})([eE][+-]?\\d{1,3})?");

    static MessageAttributes of(@Nullable Map<String, Value> given) {
        return new MessageAttributes(new TreeMap<>(requireNonNullElse(given, Map.of())));
    }

    /**
     * Returns the attributes that match a pattern. It skips empty values, which SQS never sends and clients may reject.
     */
    static MessageAttributes fromHeaders(Map<String, String> headers, List<String> patterns) {
        Map<String, String> types = PayloadCodec.readHeaders(headers.get(TYPES_HEADER));
        SortedMap<String, Value> matching = new TreeMap<>();
        headers.forEach((name, text) -> {
            if (!isReserved(name) && !text.isEmpty() && patterns.stream().anyMatch(pattern -> matches(pattern, name))) {
                String type = types.getOrDefault(name, "String");
                matching.put(
                        name,
                        type.startsWith("Binary")
                                ? new Value(type, null, Base64.getDecoder().decode(text))
                                : new Value(type, text, null));
            }
        });
        return new MessageAttributes(matching);
    }

    /** Validates the attributes and converts them to job headers. */
    Map<String, String> toHeaders() {
        if (byName.size() > MAX_ATTRIBUTES) {
            throw SqsError.INVALID_PARAMETER.because(
                    "The message has " + byName.size() + " attributes; it may have 10.");
        }
        Map<String, String> headers = new HashMap<>();
        Map<String, String> types = new HashMap<>();
        byName.forEach((name, value) -> {
            if (!NAME.matcher(name).matches() || name.toLowerCase(Locale.ROOT).startsWith("rowcall-")) {
                throw invalid(
                        name,
                        "needs a name of up to 256 letters, digits, underscores, dashes and single inner dots, not starting with AWS., Amazon. or rowcall-");
            }
            headers.put(name, value.validatedText(name));
            types.put(name, value.type());
        });
        types.values().removeIf("String"::equals);
        if (!types.isEmpty()) {
            headers.put(TYPES_HEADER, JsonMapper.shared().writeValueAsString(types));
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

    /** Returns the digest as SQS defines it, or null if there are no attributes. */
    @Nullable
    String md5() {
        ByteArrayOutputStream encoded = new ByteArrayOutputStream();
        Consumer<byte[]> writeField = bytes -> encoded.writeBytes(ByteBuffer.allocate(Integer.BYTES + bytes.length)
                .putInt(bytes.length)
                .put(bytes)
                .array());
        byName.forEach((name, value) -> {
            writeField.accept(RequestRules.utf8(name));
            writeField.accept(RequestRules.utf8(value.type()));
            encoded.write(value.binary() ? 2 : 1);
            writeField.accept(value.bytes());
        });
        return byName.isEmpty() ? null : DigestUtils.md5DigestAsHex(encoded.toByteArray());
    }

    /** Hides a dead letter's source headers too: SQS reports the source as a system attribute and adds no others. */
    private static boolean isReserved(String header) {
        return header.startsWith(RESERVED_PREFIX)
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

    private static SqsError.SqsException invalid(String name, String problem) {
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

        String validatedText(String name) {
            if (type().length() > 256 || !TYPE.matcher(type()).matches()) {
                throw invalid(
                        name,
                        "needs the type String, Number or Binary, with any label after a dot, in up to 256 characters");
            }
            if (bytes().length == 0) {
                throw invalid(name, "must have a " + (binary() ? "BinaryValue" : "StringValue") + " that is not empty");
            }
            String text = binary() ? Base64.getEncoder().encodeToString(bytes()) : requireNonNull(stringValue);
            if (type().startsWith("Number")
                    && !(NUMBER.matcher(text).matches()
                            && new BigDecimal(text).stripTrailingZeros().precision() <= 38)) {
                throw invalid(name, "must be a number of up to 38 digits");
            }
            String member = "The message attribute " + ValidationException.quote(name);
            RequestRules.xmlText(member, type(), SqsError.INVALID_PARAMETER);
            return RequestRules.xmlText(member, text, SqsError.INVALID_PARAMETER);
        }
    }
}
