package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.model.Receipt;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Encodes receipt handles and task handles. A handle names its queue, so using it on another queue is an error and not
 * a silent no-op.
 */
final class Handles {

    private Handles() {}

    static String of(String queue, String id) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(RequestRules.utf8(queue + ' ' + id));
    }

    /** Returns the handle's queue and id, or empty if Rowcall cannot have issued the handle. */
    static Optional<Map.Entry<String, String>> read(String handle) {
        try {
            String[] parts =
                    new String(Base64.getUrlDecoder().decode(handle.strip()), StandardCharsets.UTF_8).split(" ", -1);
            return parts.length == 2 && QueueNames.isValid(parts[1])
                    ? Optional.of(Map.entry(parts[0], parts[1]))
                    : Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    static Receipt receipt(SqsQueue queue, @Nullable String handle) {
        return read(RequestRules.required("ReceiptHandle", handle))
                .filter(parts -> parts.getKey().equals(queue.name()))
                .map(parts -> Receipt.parse(parts.getValue()))
                .filter(receipt -> receipt.id() > 0)
                .orElseThrow(() -> SqsError.INVALID_HANDLE.because("The receipt handle "
                        + ValidationException.quote(handle) + " is not one of the queue " + queue.name() + '.'));
    }
}
