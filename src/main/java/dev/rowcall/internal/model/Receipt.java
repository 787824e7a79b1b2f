package dev.rowcall.internal.model;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a consumer shows to act on a job: the job's id and its claim's token. */
public record Receipt(long id, long token) {
    private static final Pattern WRITTEN = Pattern.compile("(\\d{1,16})-([0-9a-f]{16})");

    public static Receipt of(Claim claim) {
        return new Receipt(claim.id(), claim.token());
    }

    /** A text that Rowcall never gave out reads as the receipt of no job, which is stale like any other. */
    public static Receipt parse(String text) {
        Matcher parts = WRITTEN.matcher(text.strip());
        return parts.matches()
                ? new Receipt(Long.parseLong(parts.group(1)), HexFormat.fromHexDigitsToLong(parts.group(2)))
                : new Receipt(-1, 0);
    }

    public String text() {
        return id + "-" + HexFormat.of().toHexDigits(token);
    }
}
