package dev.rowcall.internal.sqs;

import dev.rowcall.internal.runtime.Installation;
import java.util.Locale;
import java.util.UUID;

/** Makes message ids. An id is a UUID, because clients parse it as one, and ends in the job's id in hexadecimal. */
record MessageIds(Installation installation) {

    private static final long VARIANT = 1L << 63;

    String of(long jobId) {
        return new UUID(installation.id().getMostSignificantBits(), VARIANT | jobId).toString();
    }

    /** Pads the id, so that sequence numbers also sort as text. */
    static String sequenceNumber(long jobId) {
        return String.format(Locale.ROOT, "%020d", jobId);
    }
}
