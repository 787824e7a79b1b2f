package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.model.Receipt;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Receipt handles and task handles. Each names its queue, so that one shown to another is an error, and not a silent miss. */
final class Handles {

    private Handles() {}

    static String of(String queue, String part) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(RequestRules.utf8(queue + ' ' + part));
    }

    /** The queue and the part, unless Rowcall cannot have made it. */
    static Optional<Map.Entry<String, String>> read(String handle) {
        try {
            String[] words =
                    new String(Base64.getUrlDecoder().decode(handle.strip()), StandardCharsets.UTF_8).split(" ", -1);
            return words.length == 2 && QueueNames.isValid(words[1])
                    ? Optional.of(Map.entry(words[0], words[1]))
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
