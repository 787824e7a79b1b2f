package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.AuditLog;
import dev.rowcall.internal.http.Caller;
import jakarta.servlet.http.HttpServletRequest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An authenticated SQS request.
 *
 * @param region the region that the caller signed for; any is accepted
 * @param endpoint this endpoint's URL, as the caller reaches it
 */
@SuppressWarnings("ArrayRecordComponent")
record SqsRequest(HttpServletRequest http, byte[] body, Caller caller, String region, String endpoint) {

    static final String ACCOUNT = "000000000000";

    private static final Pattern ARN = Pattern.compile("arn:[\\w-]+:sqs:[\\w-]*:\\d*:([^:]+)");

    String url(String queue) {
        return endpoint + '/' + ACCOUNT + '/' + queue;
    }

    String arn(String queue) {
        return "arn:aws:sqs:" + region + ':' + ACCOUNT + ':' + queue;
    }

    /** Masks the queue's name if the caller may not see it. */
    String maskedArn(String queue) {
        return arn(caller.masking().name(queue));
    }

    AuditLog audit() {
        return new AuditLog(caller, http);
    }

    /** Returns the queue's name. It ignores the region and the account, so that an ARN from AWS keeps working. */
    static String queueOfArn(String member, @Nullable String arn) {
        Matcher parts = ARN.matcher(RequestRules.required(member, arn).strip());
        if (!parts.matches()) {
            throw SqsError.INVALID_PARAMETER.because(
                    member + " is " + ValidationException.quote(arn) + ", which is not the ARN of a queue.");
        }
        return parts.group(1);
    }
}
