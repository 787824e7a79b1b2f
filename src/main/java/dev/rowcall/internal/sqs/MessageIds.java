package dev.rowcall.internal.sqs;

import dev.rowcall.internal.runtime.Installation;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.UUID;

/** Makes message ids. An id is a UUID, because clients parse it as one, and ends in the job's id in hexadecimal. */
public record MessageIds(Installation installation) {

    private static final long VARIANT = 1L << 63;

    String of(long jobId) {
        return new UUID(installation.id().getMostSignificantBits(), VARIANT | jobId).toString();
    }

    /** Returns the id of the job that was sent as this message, or empty if the text is no message id of this installation. */
    public OptionalLong jobOf(String text) {
        if (!isUuid(text)) {
            return OptionalLong.empty();
        }
        UUID id = UUID.fromString(text);
        return id.getMostSignificantBits() == installation.id().getMostSignificantBits()
                ? OptionalLong.of(id.getLeastSignificantBits() & ~VARIANT)
                : OptionalLong.empty();
    }

    static boolean isUuid(String text) {
        return text.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    }

    /** Pads the id, so that sequence numbers also sort as text. */
    static String sequenceNumber(long jobId) {
        return String.format(Locale.ROOT, "%020d", jobId);
    }
}
