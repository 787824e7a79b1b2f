package dev.rowcall.internal.model;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a consumer presents to act on a job: the job's id and its claim's fencing token. */
public record Receipt(long id, long token) {
    private static final Pattern FORMAT = Pattern.compile("(\\d{1,16})-([0-9a-f]{16})");

    public static Receipt of(Claim claim) {
        return new Receipt(claim.id(), claim.token());
    }

    /** A malformed text gives a receipt that matches no job, and so is treated as stale. */
    public static Receipt parse(String text) {
        Matcher parts = FORMAT.matcher(text.strip());
        return parts.matches()
                ? new Receipt(Long.parseLong(parts.group(1)), HexFormat.fromHexDigitsToLong(parts.group(2)))
                : new Receipt(-1, 0);
    }

    public String text() {
        return id + "-" + HexFormat.of().toHexDigits(token);
    }
}
