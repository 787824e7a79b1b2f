package dev.rowcall.internal.sqs;

import dev.rowcall.internal.runtime.Installation;
import java.util.Locale;
import java.util.UUID;

/** A message's id is a UUID, because clients parse it as one. It ends in its job's id, in hexadecimal. */
record MessageIds(Installation installation) {

    private static final long VARIANT = 1L << 63;

    String of(long jobId) {
        return new UUID(installation.id().getMostSignificantBits(), VARIANT | jobId).toString();
    }

    /** Of one length, so that it sorts as text too. */
    static String sequenceNumber(long jobId) {
        return String.format(Locale.ROOT, "%020d", jobId);
    }
}
