package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.AuditLog;
import dev.rowcall.internal.http.Caller;
import jakarta.servlet.http.HttpServletRequest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One request, from a caller whose signature holds.
 *
 * @param region whichever the caller signed for
 * @param endpoint this endpoint's URL, as the caller reaches it
 */
@SuppressWarnings("ArrayRecordComponent")
record SqsRequest(HttpServletRequest request, byte[] body, Caller caller, String region, String endpoint) {

    static final String ACCOUNT = "000000000000";

    private static final Pattern ARN = Pattern.compile("arn:[\\w-]+:sqs:[\\w-]*:\\d*:([^:]+)");

    String url(String queue) {
        return endpoint + '/' + ACCOUNT + '/' + queue;
    }

    String arn(String queue) {
        return "arn:aws:sqs:" + region + ':' + ACCOUNT + ':' + queue;
    }

    /** As the caller may see it. */
    String maskedArn(String queue) {
        return arn(caller.masking().name(queue));
    }

    AuditLog audit() {
        return new AuditLog(caller, request);
    }

    /** The region and the account are ignored, so that an ARN from AWS goes on working. */
    static String queueOfArn(String member, @Nullable String arn) {
        Matcher parts = ARN.matcher(RequestRules.required(member, arn).strip());
        if (!parts.matches()) {
            throw SqsError.INVALID_PARAMETER.because(
                    member + " is " + ValidationException.quote(arn) + ", which is not the ARN of a queue.");
        }
        return parts.group(1);
    }
}
